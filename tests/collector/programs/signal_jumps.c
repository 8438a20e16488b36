// A timer's handler jumps out of a loop of tiny calls, so mostly out of the middle of a hook: from
// the thread's stack and from an alternate one, with siglongjmp and with __builtin_longjmp.
// expect calls handler 1200
// expect edge handler in_handler 1200
// expect edge attempt landed 1200
// expect edge landed leaf 1200
// expect edge main attempt 1200
// expect exit 0
#include "common.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static sigjmp_buf buffer;
static void *builtin_buffer[5];
static volatile int builtin;

COUNTED void leaf(void) {
    KEEP(0);
}
COUNTED void in_handler(void) {
    KEEP(0);
}
COUNTED void tiny(void) {
    KEEP(0);
}

COUNTED void landed(void) {
    leaf();
    BARRIER();
}

COUNTED void handler(int number) {
    in_handler();
    if (builtin)
        __builtin_longjmp(builtin_buffer, 1);
    siglongjmp(buffer, 1);
}

COUNTED void descend(int depth) {
    if (depth > 0)
        descend(depth - 1);
    tiny();
    BARRIER();
}

COUNTED void spin(void) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50}, NULL);
    for (;;)
        descend(30);
}

COUNTED void attempt(void) {
    if (builtin) {
        if (!__builtin_setjmp(builtin_buffer))
            spin();
    } else if (!sigsetjmp(buffer, 0)) {
        spin();
    }
    landed();
    BARRIER();
}

int main(void) {
    static char alternate[65536];
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_NODEFER};
    sigaction(SIGALRM, &action, NULL);
    for (int i = 0; i < 1200; i++) {
        if (i == 600)
            CHECK(sigaltstack(&(stack_t){alternate, 0, sizeof alternate}, NULL) == 0);
        builtin = i % 2;
        attempt();
    }
    return 0;
}
