// Shared by the programs here, whose calls are so many and short that the timers give up on them.
#pragma once

#include "../../programs/common.h"

#include <pthread.h>
#include <string.h>

enum { HOT = 1000000 };

COUNTED void leaf(void) {
    KEEP(0);
}

// By its end, the call in it is only counted.
COUNTED void repeat(long times) {
    for (long i = 0; i < times; i++)
        leaf();
    BARRIER();
}

static inline pthread_t start(void *(*body)(void *)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, NULL) == 0);
    return thread;
}
