// A program for the benchmark of `ticktree diff`. `fifth` holds a fifth of its time, and does as
// many percent more work as the argument says.

#include <stdint.h>
#include <stdlib.h>

enum { ROUNDS = 200, STEPS_PER_PERCENT = 1000 };

// Each function has a loop of its own, so that the time is its func time under every method.
#define WORKER(name)                                                                               \
    __attribute__((noinline)) static uint64_t name(uint64_t state, long steps) {                   \
        for (long i = 0; i < steps; i++)                                                           \
            state = (state ^ state >> 29) * 0xBF58476D1CE4E5B9U + __LINE__;                        \
        return state;                                                                              \
    }

WORKER(two_fifths)
WORKER(quarter)
WORKER(fifth)
WORKER(tenth)
WORKER(small)
WORKER(smaller)

int main(int argc, char **argv) {
    long percent = 100 + (argc > 1 ? strtol(argv[1], NULL, 10) : 0), unit = STEPS_PER_PERCENT;
    uint64_t state = 1;
    for (int round = 0; round < ROUNDS; round++) {
        state = two_fifths(state, 40 * unit);
        state = quarter(state, 25 * unit);
        state = fifth(state, 20 * unit * percent / 100);
        state = tenth(state, 10 * unit);
        state = small(state, 3 * unit);
        state = smaller(state, 2 * unit);
    }
    return state == 0;
}
