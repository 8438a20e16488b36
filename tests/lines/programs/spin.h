// Work that takes the same time for each step, on the line that uses it.
#pragma once

#define SPIN(x, steps)                                                                             \
    for (int i = 0; i < (steps); i++) {                                                            \
        (x) = (x)*3 + 1;                                                                           \
        __asm__ volatile("" : "+r"(x));                                                            \
    }

#define INLINED __attribute__((always_inline)) static inline
#define COMPILED __attribute__((noinline))
