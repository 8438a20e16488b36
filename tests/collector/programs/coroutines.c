// Two makecontext coroutines that yield from nested calls: frames do not end in stack order.
// expect calls resume 202
// expect calls coroutine 2
// expect calls produce 200
// expect calls suspend 200
// expect calls leaf 200
// expect edge main resume 202
// expect edge coroutine produce 200
// expect edge produce suspend 200
// expect edge produce leaf 200
// expect exit 0
#include "common.h"
#include <ucontext.h>

enum { COROUTINES = 2, YIELDS = 100 };

static ucontext_t scheduler, contexts[COROUTINES];
static char stacks[COROUTINES][128 * 1024];
static long total, finished;

COUNTED long leaf(long x) {
    return KEEP(x + 1);
}
COUNTED void suspend(int id) {
    CHECK(swapcontext(&contexts[id], &scheduler) == 0);
}
COUNTED void resume(int id) {
    CHECK(swapcontext(&scheduler, &contexts[id]) == 0);
}

COUNTED void produce(int id) {
    suspend(id);
    total += leaf(id);
}

COUNTED void coroutine(int id) {
    for (int i = 0; i < YIELDS; i++)
        produce(id);
    finished++;
}

int main(void) {
    for (volatile int id = 0; id < COROUTINES; id++) {
        CHECK(getcontext(&contexts[id]) == 0);
        contexts[id].uc_stack = (stack_t){.ss_sp = stacks[id], .ss_size = sizeof stacks[id]};
        contexts[id].uc_link = &scheduler;
        makecontext(&contexts[id], (void (*)(void))coroutine, 1, id);
    }
    for (int turn = 0; turn < COROUTINES * (YIELDS + 1); turn++)
        resume(turn % COROUTINES);
    CHECK(total == 300 && finished == COROUTINES);
    printf("coroutines total=%ld\n", total);
    return 0;
}
