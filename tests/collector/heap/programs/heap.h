// What the programs that allocate share. Comments give each function's figures.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __clang__
#define MEASURED __attribute__((noinline, used))
#else
#define MEASURED __attribute__((noipa))
#endif

// Keeps the compiler from leaving out an allocation, and from making the call a jump.
static inline __attribute__((always_inline)) void *keep(void *block) {
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
