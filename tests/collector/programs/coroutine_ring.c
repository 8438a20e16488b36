// Coroutines that pass control straight to one another: a few on stacks inside main's frame, then
// thousands on small stacks that lie side by side, going up and going down.
// expect calls body 4004
// expect edge body step 12012
// expect edge step before 12012
// expect edge step pass 12012
// expect edge step after 12012
// expect edge body finish 4004
// expect edge run report 3
// expect edge main run 3
// expect exit 0
#include "common.h"
#include <ucontext.h>

enum { MANY = 2000, SMALL = 12288, LARGE = 65536, ROUNDS = 3 };

static ucontext_t home, contexts[MANY];
static int count;

COUNTED void before(void) {
    KEEP(0);
}
COUNTED void after(void) {
    KEEP(0);
}
COUNTED void finish(void) {
    KEEP(0);
}
COUNTED void report(void) {
    KEEP(0);
}

COUNTED void pass(int self) {
    CHECK(swapcontext(&contexts[self], &contexts[(self + 1) % count]) == 0);
}

COUNTED void step(int self) {
    before();
    pass(self);
    after();
    BARRIER();
}

COUNTED void body(int self) {
    for (int i = 0; i < ROUNDS; i++)
        step(self);
    finish();
    BARRIER();
}

COUNTED void run(char *stacks, long stride, int how_many) {
    count = how_many;
    for (int i = 0; i < count; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks + i * stride, .ss_size = labs(stride)};
        contexts[i].uc_link = i + 1 < count ? &contexts[i + 1] : &home;
        makecontext(&contexts[i], (void (*)(void))body, 1, i);
    }
    CHECK(swapcontext(&home, &contexts[0]) == 0);
    report();
    BARRIER();
}

int main(void) {
    char inside[4 * LARGE];
    static char outside[MANY * SMALL];
    run(inside, LARGE, 4);
    run(outside, SMALL, MANY);
    run(outside + (MANY - 1) * SMALL, -SMALL, MANY);
    return 0;
}
