// A clone that shares memory and thread-local storage with its parent, and runs beside it.
// expect calls main 1
// expect calls before 1
// expect exit 0
#include "common.h"
#include <sched.h>

COUNTED void before(void) {
    KEEP(0);
}

COUNTED long descend(long depth) {
    return depth ? KEEP(descend(depth - 1) + 1) : 0;
}

COUNTED int work(void *unused) {
    for (int i = 0; i < 20000; i++)
        CHECK(descend(i % 200) == i % 200);
    return 0;
}

int main(void) {
    static char stack[1 << 18];
    before();
    pid_t child = clone(work, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    work(NULL);
    AWAIT(child);
    return 0;
}
