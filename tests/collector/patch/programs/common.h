// What the programs in this folder share.
#pragma once

#include <stdio.h>
#include <unistd.h>

// A function that keeps its name and is never inlined, cloned or merged.
#ifdef __clang__
#define COUNTED __attribute__((noinline))
#else
#define COUNTED __attribute__((noinline, noipa))
#endif

// After a call, this prevents a tail call.
#define BARRIER() __asm__ volatile("" ::: "memory")

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            _exit(99);                                                                             \
        }                                                                                          \
    } while (0)
