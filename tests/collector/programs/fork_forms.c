// Every way to copy a process, also from a thread and from a child, and a child that outlives all.
// flags: -pthread
// expect calls main 1
// expect calls split 7
// expect calls work 8
// expect edge work leaf 800
// expect edge split work 7
// expect edge cloned work 1
// expect edge main in_parent 5
// expect edge in_vfork leaf 1
// expect processes 9
// expect exit 0
#include "common.h"
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>

enum { FORK, BARE_FORK, SYSTEM_CALL, TWICE, ORPHAN };

COUNTED void leaf(void) {
    KEEP(0);
}
COUNTED void in_parent(void) {
    KEEP(0);
}

COUNTED void work(void) {
    for (int i = 0; i < 100; i++)
        leaf();
    BARRIER();
}

COUNTED pid_t split(int way) {
    pid_t child = way == BARE_FORK     ? _Fork()
                  : way == SYSTEM_CALL ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
                                       : fork();
    if (child != 0)
        return child;
    if (way == TWICE)
        AWAIT(split(FORK));
    if (way == ORPHAN)
        usleep(50000);
    work();
    _exit(0);
}

COUNTED int cloned(void *unused) {
    work();
    return 0;
}

COUNTED void in_vfork(void) {
    leaf();
    _exit(0);
}

COUNTED void *from_thread(void *unused) {
    AWAIT(split(FORK));
    return NULL;
}

int main(void) {
    static char stack[65536];
    for (int way = FORK; way <= TWICE; way++) {
        AWAIT(split(way));
        in_parent();
    }
    AWAIT(clone(cloned, stack + sizeof stack, SIGCHLD, NULL));
    pid_t child = vfork();
    if (child == 0)
        in_vfork();
    AWAIT(child);
    in_parent();
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, from_thread, NULL) && !pthread_join(thread, NULL));
    CHECK(split(ORPHAN) > 0);
    return 0;
}
