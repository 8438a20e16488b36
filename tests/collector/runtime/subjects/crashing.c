// Crashes in the way that its argument names. Each such line ends in a comment with that name.

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static int *volatile nowhere;
static void (*volatile nothing)(void);
static volatile int zero, sink;

APART static void *store(void *unused) {
    *nowhere = 1; // store
    return NULL;
}

APART static void measure(void) {
    sink = (int)strlen((const char *)nowhere); // library
}

APART static void check(void) {
    assert(zero); // assert
}

APART static void divide(void) {
    sink = sink / zero; // divide
}

APART static void jump(void) {
    nothing(); // jump
    sink++;
}

static void report_and_die(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void abort_on_small_stack(int number) {
    abort();
}

static void show_actions(void) {
    static const int numbers[] = {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        for (int round = 0; round < 2; round++) {
            struct sigaction action;
            sigaction(numbers[i], NULL, &action);
            printf("%d %x ", action.sa_handler == SIG_DFL, action.sa_flags);
            printf("%d\n", signal(numbers[i], SIG_DFL) == SIG_DFL);
        }
    }
}

int main(int argc, char **argv) {
    const char *way = argv[1];
    pthread_t thread;
    int status;
    if (strcmp(way, "handled") == 0)
        sigaction(SIGSEGV,
                  &(struct sigaction){.sa_handler = report_and_die, .sa_flags = SA_NODEFER}, NULL);
    if (strcmp(way, "small-stack") == 0) {
        static char room[1 << 16];
        sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sysconf(_SC_MINSIGSTKSZ) + 1024}, NULL);
        sigaction(SIGSEGV,
                  &(struct sigaction){.sa_handler = abort_on_small_stack, .sa_flags = SA_ONSTACK},
                  NULL);
    }
    if (strcmp(way, "actions") == 0)
        show_actions();
    else if (strcmp(way, "library") == 0)
        measure();
    else if (strcmp(way, "assert") == 0)
        check();
    else if (strcmp(way, "divide") == 0)
        divide();
    else if (strcmp(way, "jump") == 0)
        jump();
    else if (strcmp(way, "sent") == 0)
        kill(getpid(), SIGBUS); // sent
    else if (strcmp(way, "thread") == 0 && pthread_create(&thread, NULL, store, NULL) == 0)
        pthread_join(thread, NULL);
    else if (strcmp(way, "child") == 0 && fork() != 0 && wait(&status) > 0)
        printf("%x\n", status);
    else
        store(NULL);
    return 0;
}
