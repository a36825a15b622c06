#include "runtime.h"

#include <openacc.h>
#include <stdlib.h>

const char *peer_obstacle(bool on_gpu) {
    const acc_device_t type = on_gpu ? acc_device_nvidia : acc_device_host;
    if (acc_get_num_devices(type) == 0) return "libgomp finds no GPU";
    acc_set_device_type(type);
    // With a region here, a GCC that cannot offload fails on this file and so is skipped.
    int is_on_device = 0;
#pragma acc parallel copyout(is_on_device)
    is_on_device = acc_on_device(acc_device_not_host);
    return is_on_device == on_gpu ? NULL : "its regions run on the wrong device";
}

void *peer_allocate(size_t bytes) {
    void *address = acc_malloc(bytes);
    if (!address) abort();
    return address;
}

void peer_free(void *address) { acc_free(address); }

void peer_upload(void *to, const void *from, size_t bytes) {
    acc_wait_all();
    acc_memcpy_to_device(to, (void *)from, bytes);
}

void peer_download(void *to, const void *from, size_t bytes) {
    acc_wait_all();
    acc_memcpy_from_device(to, (void *)from, bytes);
}

void peer_wait(void) { acc_wait_all(); }
