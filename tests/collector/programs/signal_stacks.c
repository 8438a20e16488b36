// Handlers that nest, on the thread's stack and on alternate ones below it and inside it. Half of
// the inner ones jump out of both.
// expect calls provoke 300
// expect calls outer_handler 300
// expect calls inner_handler 300
// expect edge inner_handler in_inner 300
// expect edge outer_handler in_outer 450
// expect edge provoke leaf 150
// expect edge attempt leaf 300
// expect edge attempt provoke 300
// expect edge main attempt 300
// expect exit 0
#include "common.h"
#include <setjmp.h>
#include <signal.h>

enum { SIZE = 65536 };

static sigjmp_buf buffer;
static volatile int jumps;

COUNTED void leaf(void) {
    KEEP(0);
}
COUNTED void in_inner(void) {
    KEEP(0);
}
COUNTED void in_outer(void) {
    KEEP(0);
}

COUNTED void inner_handler(int number) {
    in_inner();
    if (jumps)
        siglongjmp(buffer, 1);
}

COUNTED void outer_handler(int number) {
    in_outer();
    raise(SIGUSR2);
    in_outer();
    BARRIER();
}

COUNTED void provoke(void) {
    raise(SIGUSR1);
    leaf();
    BARRIER();
}

COUNTED void attempt(void) {
    if (!sigsetjmp(buffer, 1))
        provoke();
    leaf();
    BARRIER();
}

int main(void) {
    static char below[SIZE];
    char inside[SIZE];
    stack_t stacks[] = {{below, 0, SIZE}, {inside, 0, SIZE}, {.ss_flags = SS_DISABLE}};
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = outer_handler, .sa_flags = SA_ONSTACK},
              NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = inner_handler, .sa_flags = SA_ONSTACK},
              NULL);
    for (int i = 0; i < 300; i++) {
        CHECK(sigaltstack(&stacks[i / 100], NULL) == 0);
        jumps = i % 2;
        attempt();
    }
    return 0;
}
