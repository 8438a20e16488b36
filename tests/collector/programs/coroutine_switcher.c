// Generators with a hand-written switch, which no library call gives away. They are resumed in a
// scattered order, from two callers, and by one thread after another. Half are never finished.
// flags: -pthread
// expect calls generate 300
// expect edge generate shallow 1650
// expect edge generate deep 1500
// expect edge deep shallow 1500
// expect edge shallow yield 3150
// expect edge shallow resumed 3000
// expect edge resume returned 3300
// expect edge drive resume 1800
// expect edge drive indirectly 1500
// expect edge indirectly resume 1500
// expect exit 0
#include "switch.h"
#include <pthread.h>

enum { COUNT = 300, STACK = 8192, ROUNDS = 11 };

static void *home, *saved[COUNT];
static int current;

COUNTED void resumed(void) {
    KEEP(0);
}
COUNTED void returned(void) {
    KEEP(0);
}

COUNTED void yield(void) {
    switch_stacks(&saved[current], home);
    BARRIER();
}

COUNTED void shallow(void) {
    yield();
    resumed();
    BARRIER();
}

COUNTED void deep(void) {
    shallow();
    BARRIER();
}

COUNTED void generate(void) {
    for (int i = 0; i < 5; i++) {
        shallow();
        deep();
    }
    if (current % 2)
        shallow();
    switch_stacks(&saved[current], home);
    abort();
}

COUNTED void resume(int which) {
    current = which;
    switch_stacks(&home, saved[which]);
    returned();
    BARRIER();
}

COUNTED void indirectly(int which) {
    resume(which);
    BARRIER();
}

COUNTED void *drive(void *round) {
    for (int i = 0; i < COUNT; i++)
        ((long)round % 2 ? indirectly : resume)(i * 7 % COUNT);
    return NULL;
}

int main(void) {
    static _Alignas(16) void *stacks[COUNT][STACK / sizeof(void *)];
    for (int i = 0; i < COUNT; i++)
        saved[i] =
            new_stack(stacks[i] + STACK / sizeof(void *), generate, i % 4 ? NULL : (void *)abort);
    for (long round = 0; round < ROUNDS; round++) {
        pthread_t thread;
        if (round % 3 == 0)
            drive((void *)round);
        else
            CHECK(!pthread_create(&thread, NULL, drive, (void *)round) &&
                  !pthread_join(thread, NULL));
    }
    return 0;
}
