// A 10 kHz timer whose handler calls instrumented code, often in the middle of a hook.
// Only the first 1,000 ticks call `tick`, so its count is exact; that of `handler` is not.
// expect calls step 500000
// expect calls leaf 500000
// expect calls tick 1000
// expect edge main step 500000
// expect edge step leaf 500000
// expect edge handler tick 1000
// expect exit 0
#include "common.h"
#include <signal.h>
#include <sys/time.h>

enum { STEPS = 500000, TICKS = 1000 };

static volatile sig_atomic_t ticks;

COUNTED long leaf(long x) {
    return KEEP(x + 1);
}
COUNTED long step(long x) {
    return KEEP(leaf(x));
}
COUNTED long tick(long x) {
    return KEEP(x + 1);
}

COUNTED void handler(int signo) {
    if (signo == SIGALRM && ticks < TICKS)
        ticks = tick(ticks);
}

int main(void) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    struct itimerval fast = {{0, 100}, {0, 100}}, off = {{0, 0}, {0, 0}};
    long sum = 0;
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &fast, NULL) == 0);
    for (int i = 0; i < STEPS; i++)
        sum = step(sum);
    while (ticks < TICKS)
        pause();
    CHECK(setitimer(ITIMER_REAL, &off, NULL) == 0);
    CHECK(sum == STEPS && ticks == TICKS);
    printf("signal_storm sum=%ld ticks=%d\n", sum, ticks);
    return 0;
}
