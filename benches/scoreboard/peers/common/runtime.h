// The memory in which a peer's loops work. Each function ends the process if it fails.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "export.h"

// Starts on the first GPU or on the CPU. Returns why it cannot, or null.
EXPORT const char *peer_obstacle(bool on_gpu);

EXPORT void *peer_allocate(size_t bytes);
EXPORT void peer_free(void *address);

// These come after the loops so far, and are done with the host's memory when they return.
EXPORT void peer_upload(void *to, const void *from, size_t bytes);
EXPORT void peer_download(void *to, const void *from, size_t bytes);

EXPORT void peer_wait(void);
