// GCC splits `guarded` into a test and a ".part", and the linker may fold `left` and `right`.
#include "spin.h"

#include <stdio.h>

volatile int wanted = 1;

unsigned long guarded(unsigned long x) {
    if (__builtin_expect(!wanted, 1))
        return x;
    for (int round = 0; round < 2; round++) {
        SPIN(x, 20000)
        if (x == 0)
            printf("%lu %d %d\n", x, round, wanted), puts("a"), puts("b"), puts("c"), puts("d");
    }
    return x;
}

COMPILED unsigned long left(unsigned long x) {
    SPIN(x, 20000)
    return x;
}

COMPILED unsigned long right(unsigned long x) {
    SPIN(x, 20000)
    return x;
}

unsigned long (*volatile pointer)(unsigned long) = guarded;

int main(void) {
    unsigned long x = 1;
    for (int i = 0; i < 500; i++)
        x = right(left(guarded(pointer(x))));
    return x == 0;
}
