// Spends its time where a stack alone does not show the calls that were made. With an argument
// it also makes more calls than could be timed.
#include "spin.h"

#include <stdlib.h>
#include <string.h>

static char from[1 << 20], to[1 << 20];
static volatile size_t size = sizeof from;
static volatile int rare = 1;

APART static void last(void) {
    spin(0.002);
}

APART static void middle(void) {
    rare = 1;
    last();
}

APART static void first(void) {
    rare = 2;
    middle();
}

APART static void copies(void) {
    for (int i = 0; i < 40; i++)
        memcpy(to, from, size);
    STAY();
}

void *ends_in_memset(void);
APART void *ends_in_memset(void) {
    return memset(to, 1, size);
}

__attribute__((cold, noinline)) static void complain(void) {
    for (int i = 0; i < 50; i++)
        rare = 1;
}

APART static void has_cold_part(void) {
    if (rare) {
        complain();
        spin(0.002);
    }
    STAY();
}

static inline __attribute__((always_inline)) void inlined(void) {
    spin(0.0015);
}

APART static void host(void) {
    inlined();
}

int main(int argc, char **argv) {
    while (cpu_seconds() < 0.25) {
        first();
        copies();
        for (int i = 0; i < 80; i++)
            ends_in_memset();
        has_cold_part();
        host();
        for (int i = 0; argc > 1 && i < 200000; i++)
            complain();
    }
    return to[0] != 1;
}
