// What the programs to attach to share. Each byte on standard input makes exactly 1,000 calls of
// `handle` and is echoed. A program ends with status 0 when its input does, unless it was harmed.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define MEASURED __attribute__((noipa))

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            dprintf(2, "%s:%d: %s (errno %d)\n", __FILE__, __LINE__, #condition, errno);           \
            _exit(99);                                                                             \
        }                                                                                          \
    } while (0)

// Yama lets only a program's ancestors attach, unless it says otherwise.
__attribute__((constructor)) static void allow_attaching(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

static volatile long handled;

MEASURED void handle(void) {
    handled = handled + 1;
}

// `command` may be NULL. Returns 0 at the end of the input.
MEASURED static int serve_one(void (*command)(char)) {
    char byte;
    ssize_t got = read(0, &byte, 1);
    REQUIRE(got >= 0);
    if (got == 0)
        return 0;
    for (int i = 0; i < 1000; i++)
        handle();
    if (command)
        command(byte);
    REQUIRE(write(1, &byte, 1) == 1);
    return 1;
}

static inline pthread_t start(void *(*function)(void *)) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, function, NULL) == 0);
    return thread;
}
