// A timer's handler switches between two coroutines, as a pre-emptive scheduler does. The one that
// it leaves is mostly in the middle of a hook.
// expect calls middle 600000
// expect calls leaf 600000
// expect calls task 2
// expect calls finished 2
// expect warnings 1
// expect exit 0
#include "common.h"
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

static ucontext_t home, contexts[2];
static volatile int current, done[2];
static sigset_t alarm_only;

COUNTED void leaf(void) {
    KEEP(0);
}
COUNTED void finished(void) {
    KEEP(0);
}

COUNTED void middle(void) {
    leaf();
    BARRIER();
}

COUNTED void handler(int number) {
    int self = current;
    if (done[!self])
        return;
    current = !self;
    swapcontext(&contexts[self], &contexts[!self]);
    BARRIER();
}

COUNTED void task(int self) {
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    for (int i = 0; i < 300000; i++)
        middle();
    sigprocmask(SIG_BLOCK, &alarm_only, NULL);
    finished();
    done[self] = 1;
    current = !self;
    setcontext(done[!self] ? &home : &contexts[!self]);
}

int main(void) {
    static char stacks[2][1 << 17];
    sigaddset(&alarm_only, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm_only, NULL);
    signal(SIGALRM, handler);
    for (int i = 0; i < 2; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){stacks[i], 0, sizeof stacks[i]};
        makecontext(&contexts[i], (void (*)(void))task, 1, i);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    swapcontext(&home, &contexts[0]);
    return 0;
}
