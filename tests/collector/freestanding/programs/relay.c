// Makes 100 calls, and then starts its arguments in the way that the first one names.
#define _GNU_SOURCE
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) static void leaf(void) {}

static void *execute(void *words) {
    execvp(*(char **)words, words);
    return NULL;
}

static void *wait_for_ever(void *unused) {
    for (;;)
        pause();
    return unused;
}

int main(int argc, char **argv) {
    for (int i = 0; i < 100; i++)
        leaf();
    pthread_t thread;
    pid_t child;
    int status = 0;
    if (argc < 2) {
        for (char **entry = environ; *entry; entry++)
            puts(*entry);
    } else if (strcmp(argv[1], "exec") == 0) {
        execv("/no/such/program", argv);
        execute(argv + 2);
        status = 1 << 8;
    } else if (strcmp(argv[1], "thread") == 0) {
        pthread_create(&thread, NULL, execute, argv + 2);
        pthread_join(thread, NULL);
    } else if (strcmp(argv[1], "spawn") == 0) {
        posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ);
        waitpid(child, &status, 0);
    } else {
        for (int i = 0; i < 200; i++) {
            pthread_create(&thread, NULL, wait_for_ever, NULL);
            pthread_cancel(thread);
            pthread_join(thread, NULL);
        }
    }
    return WEXITSTATUS(status);
}
