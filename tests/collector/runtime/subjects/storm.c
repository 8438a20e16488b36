// Forks many children that all call `work` at once. With an argument it first stops Ticktree, and
// kills as many children as there are slots for requests while they wait, without reaping them.
#include "stop.h"

enum { CHILDREN = 200, VICTIMS = 40 };

COUNTED void work(void) {
    KEEP(0);
}

static void leave_zombies(void) {
    pid_t victims[VICTIMS];
    stop_ticktree();
    for (int i = 0; i < VICTIMS; i++) {
        victims[i] = fork();
        while (!victims[i])
            pause();
        await_state(victims[i], ") S ");
    }
    for (int i = 0; i < VICTIMS; i++)
        CHECK(kill(victims[i], SIGKILL) == 0);
    CHECK(kill(getppid(), SIGCONT) == 0);
}

int main(int argc, char **argv) {
    pid_t children[CHILDREN];
    if (argc > 1)
        leave_zombies();
    for (int i = 0; i < CHILDREN; i++)
        if (!(children[i] = fork())) {
            work();
            _exit(0);
        }
    for (int i = 0; i < CHILDREN; i++)
        AWAIT(children[i]);
    return 0;
}
