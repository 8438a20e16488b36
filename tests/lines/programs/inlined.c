// `host` spends 10% of its time in `light`, 40% in `heavy` by way of `wrapper`, and 50% in `leaf`,
// which two inlined functions call. Only `far`'s calls go on to `deep`.
#include "helper.h"

#include <stdlib.h>

COMPILED unsigned long deep(unsigned long x) {
    SPIN(x, 30000) // deep
    return x;
}

COMPILED unsigned long leaf(unsigned long x, int goes_on) {
    if (goes_on)
        return deep(x) + 1;
    SPIN(x, 10000) // leaf
    return x;
}

INLINED unsigned long heavy(unsigned long x) {
    SPIN(x, 40000) // heavy
    return x;
}

INLINED unsigned long wrapper(unsigned long x) {
    return heavy(x) + 1; // wrapper
}

INLINED unsigned long near(unsigned long x) {
    x = leaf(x, 0) + 1; // near
    return leaf(x, 0) + 1;
}

INLINED unsigned long far(unsigned long x) {
    return leaf(x, 1) + 1; // far
}

COMPILED unsigned long host(unsigned long x) {
    x = wrapper(light(x)); // host
    return far(near(x));
}

// So many short calls leave the times to the samples.
COMPILED unsigned long tick(unsigned long x) {
    __asm__ volatile("" : "+r"(x));
    return x;
}

int main(int argc, char **argv) {
    unsigned long x = 1;
    for (int i = atoi(argv[1]); i > 0; i--)
        x = host(x);
    for (int i = argc > 2 ? 0 : 1000000; i > 0; i--)
        x = tick(x);
    return x == 0;
}
