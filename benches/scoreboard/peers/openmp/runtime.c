#include "runtime.h"

#include <stdlib.h>
#include <string.h>

const char *peer_obstacle(bool on_gpu) { return on_gpu ? "it runs on the CPU" : NULL; }

// Not aligned any further, since the other contenders' vectors are not.
void *peer_allocate(size_t bytes) {
    void *address = malloc(bytes);
    if (!address) abort();
    return address;
}

void peer_free(void *address) { free(address); }
void peer_upload(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }
void peer_download(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }
void peer_wait(void) {}
