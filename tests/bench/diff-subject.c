// A program for the benchmark of `ticktree diff`, with the short calls and the cache misses that
// make real ones vary. It does as many percent more rounds as its first argument says. `scan` holds
// about a fifth of its time, and each call of it does as many percent more as the second says.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noipa))

enum { ROUNDS = 100, KEYS = 1500, SLOTS = 1 << 19, STEPS_PER_PERCENT = 450 };

static uint64_t keys[KEYS], table[SLOTS];

APART static uint64_t mix(uint64_t state) {
    return (state ^ state >> 29) * 0xBF58476D1CE4E5B9U + 1;
}

APART static int compare(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

APART static void store(uint64_t key) {
    table[mix(key + table[key % SLOTS]) % SLOTS] += key;
}

APART static int describe(uint64_t key) {
    char text[32];
    return snprintf(text, sizeof text, "%ju", (uintmax_t)key);
}

APART static uint64_t scan(uint64_t state, long steps) {
    for (long i = 0; i < steps; i++)
        state = (state ^ state >> 31) * 0x94D049BB133111EBU + keys[i % 1024];
    return state;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    long rounds = ROUNDS * (100 + strtol(argv[1], NULL, 10)) / 100;
    long steps = STEPS_PER_PERCENT * (100 + strtol(argv[2], NULL, 10));
    uint64_t state = 1;
    for (long round = 0; round < rounds; round++) {
        for (int i = 0; i < KEYS; i++) {
            keys[i] = state = mix(state);
            store(state);
        }
        qsort(keys, KEYS, sizeof *keys, compare);
        for (int i = 0; i < KEYS; i++)
            state += (uint64_t)describe(keys[i]);
        state = scan(state, steps);
    }
    return state == 0;
}
