// A timer's handler forks, mostly in the middle of a hook, and both processes return into it.
// expect calls handler 60
// expect calls in_child 6000
// expect edge in_child leaf 6000
// expect edge main in_parent 60
// expect exit 0
#include "common.h"
#include <signal.h>
#include <sys/time.h>

static volatile pid_t child;

COUNTED void leaf(void) {
    KEEP(0);
}
COUNTED void tiny(void) {
    KEEP(0);
}
COUNTED void in_parent(void) {
    KEEP(0);
}

COUNTED void in_child(void) {
    leaf();
    BARRIER();
}

COUNTED void handler(int number) {
    static int turn;
    child = turn++ % 2 ? fork() : _Fork();
}

int main(void) {
    signal(SIGALRM, handler);
    for (int i = 0; i < 60; i++) {
        child = -1;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200}, NULL);
        while (child == -1)
            tiny();
        for (int j = 0; child == 0 && j < 100; j++)
            in_child();
        if (child == 0)
            _exit(0);
        AWAIT(child);
        in_parent();
    }
    return 0;
}
