// Works in a thread that blocks every signal, in a forked child, and in a daemon that outlives it.
// The first thread only waits. Given a program, a second thread executes that instead.
#include "spin.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

APART static void *in_thread(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_NAME, "worker");
    spin(0.2);
    return unused;
}

APART static void in_child(void) {
    spin(0.2);
    _exit(0);
}

APART static void in_daemon(void) {
    spin(0.21);
    _exit(0);
}

static void *execute(void *program) {
    spin(0.01);
    execl(program, program, "0.1", NULL);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (argc > 1)
        return pthread_create(&thread, NULL, execute, argv[1]) || pthread_join(thread, NULL);
    if (fork() == 0)
        in_child();
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    wait(NULL);
    if (fork() == 0 && setsid() > 0 && fork() == 0)
        in_daemon();
    return 0;
}
