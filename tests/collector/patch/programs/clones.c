// Functions that gcc splits into .cold and .part pieces, and a caller that relies on -fipa-ra.
#include "common.h"

static volatile long sink;

COUNTED __attribute__((cold)) static void complain(long value) {
    sink += value;
}

COUNTED static long split(long value) {
    if (value % 10 == 0) {
        complain(value);
        value += sink & 1;
    }
    BARRIER();
    return value * 3;
}

// The test is inlined into the callers, and the rest becomes mostly_idle.part.0.
static void mostly_idle(long value) {
    if (__builtin_expect(value % 4, 1))
        return;
#define STEP sink = sink * 7 + value;
#define STEPS STEP STEP STEP STEP STEP STEP STEP STEP
    STEPS STEPS STEPS STEPS
}

__attribute__((noinline)) static long leaf(long value) {
    return value * value + sink % 2;
}

COUNTED static long holds_values(long a, long b, long c, long d, long e, long f) {
    mostly_idle(a + 1);
    return leaf(a) + a * b + c * d + e * f + leaf(b) * (a + c + e);
}

int main(void) {
    unsigned long sum = 0;
    for (long i = 0; i < 1000; i++) {
        mostly_idle(i);
        sum += split(i) + holds_values(i, i + 1, i + 2, i + 3, i + 4, i + 5);
        mostly_idle(i + 2);
    }
    printf("%lu\n", sum);
    return 0;
}
