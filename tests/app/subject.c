// A program for the tests of `ticktree record`; its first argument says what it does.

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noinline)) static void work(void) {
    for (int i = 0; i < 100; i++)
        sink += i;
}

__attribute__((noinline)) static void repeat_work(long times) {
    while (times-- > 0)
        work();
}

// Works 100 times for each byte of input, and answers each with a line.
static void serve(void) {
    char byte;
    while (read(STDIN_FILENO, &byte, 1) == 1) {
        repeat_work(100);
        dprintf(STDOUT_FILENO, "done\n");
    }
}

static void print_state(void) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            printf("signal %d: ignored %d, blocked %d\n", number, action.sa_handler == SIG_IGN,
                   sigismember(&mask, number));
    }
    DIR *descriptors = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(descriptors));)
        printf("descriptor %s\n", entry->d_name);
    closedir(descriptors);
    for (char **variable = environ; *variable; variable++)
        printf("variable %s\n", *variable);
}

// Prints each signal's number, and ends after SIGTERM.
static void list_signals(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    dprintf(STDOUT_FILENO, "ready\n");
    for (int number = 0; number != SIGTERM;)
        if (sigwait(&all, &number) == 0)
            dprintf(STDOUT_FILENO, "signal %d\n", number);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    repeat_work(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
    if (strcmp(mode, "state") == 0)
        print_state();
    else if (strcmp(mode, "signals") == 0 ||
             (strcmp(mode, "signals-in-own-group") == 0 && setpgid(0, 0) == 0))
        list_signals();
    else if (strcmp(mode, "serve") == 0 || (strcmp(mode, "linger") == 0 && fork() == 0))
        serve();
    else if (strcmp(mode, "abort") == 0)
        abort();
    return argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
}
