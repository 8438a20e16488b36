// Frames that are huge, realigned or sized at run time, left by returns and by jumps.
// expect edge main huge 200
// expect edge huge leaf 200
// expect edge main growing 100
// expect edge growing leaf 400
// expect edge growing huge 100
// expect edge main realigned 100
// expect edge realigned leaf 100
// expect edge main varying 100
// expect edge varying varying 300
// expect edge varying leaf 400
// expect edge main small 200
// expect edge small escape 200
// expect edge main huge_escape 100
// expect edge huge_escape escape 100
// expect edge main leaf 100
// expect edge main many_arguments 100
// expect exit 0
#include "common.h"
#include <alloca.h>

#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

typedef struct {
    char bytes[40000];
} Large;

static void *buffer[5];
static Large large;

COUNTED void leaf(void) {
    KEEP(0);
}
COUNTED void escape(void) {
    __builtin_longjmp(buffer, 1);
}

COUNTED void small(void) {
    escape();
    BARRIER();
}

COUNTED void huge(int calls) {
    char room[1 << 20];
    USE(room);
    if (calls)
        leaf();
    BARRIER();
}

COUNTED void huge_escape(void) {
    char room[300000];
    USE(room);
    escape();
    BARRIER();
}

COUNTED void growing(int round) {
    for (int i = 0; i < 4; i++) {
        USE(alloca(1 + 500 * round * i));
        leaf();
    }
    huge(0);
    BARRIER();
}

COUNTED void realigned(void) {
    _Alignas(4096) char room[64];
    USE(room);
    leaf();
    BARRIER();
}

COUNTED void varying(int size, int depth) {
    char room[size];
    USE(room);
    if (depth > 0)
        varying(size / 3 + 1, depth - 1);
    leaf();
    BARRIER();
}

COUNTED void many_arguments(Large value) {
    USE(&value);
}

int main(void) {
    for (volatile int i = 0; i < 100; i++) {
        huge(1);
        growing(i);
        realigned();
        varying(1 + 1000 * i, 3);
        if (!__builtin_setjmp(buffer))
            small();
        huge(1);
        if (!__builtin_setjmp(buffer))
            huge_escape();
        leaf();
        if (!__builtin_setjmp(buffer))
            small();
        many_arguments(large);
    }
    return 0;
}
