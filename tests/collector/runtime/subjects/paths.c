// Reaches `bottom` by 1,024 paths, then sleeps below frames that it never leaves.
#include "../../programs/common.h"

COUNTED void bottom(void) {
    KEEP(0);
}

#define SIDE(name, first, second)                                                                  \
    COUNTED void name(void) {                                                                      \
        first();                                                                                   \
        second();                                                                                  \
        BARRIER();                                                                                 \
    }
#define LEVEL(level, below)                                                                        \
    SIDE(left##level, left##below, right##below)                                                   \
    SIDE(right##level, left##below, right##below)

SIDE(left0, bottom, bottom)
SIDE(right0, bottom, bottom)
LEVEL(1, 0)
LEVEL(2, 1)
LEVEL(3, 2)
LEVEL(4, 3)
LEVEL(5, 4)
LEVEL(6, 5)
LEVEL(7, 6)
LEVEL(8, 7)
LEVEL(9, 8)

COUNTED void nap(void) {
    usleep(30000);
    BARRIER();
}

COUNTED void recurse(int depth) {
    if (depth > 0)
        recurse(depth - 1);
    else
        nap();
    BARRIER();
}

COUNTED void last(void) {
    nap();
    usleep(30000);
    _exit(0);
}

COUNTED void unfinished(void) {
    last();
    BARRIER();
}

int main(void) {
    left9();
    recurse(20);
    unfinished();
    return 1;
}
