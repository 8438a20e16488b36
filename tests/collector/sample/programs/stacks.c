// Stacks that are hard to walk or to store. The argument chooses one.
#include "spin.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

APART static void pong(int depth);

APART static void bottom(void) {
    spin(0.002);
}

APART static void ping(int depth) {
    if (depth > 0)
        pong(depth - 1);
    else
        bottom();
    STAY();
}

APART static void pong(int depth) {
    ping(depth);
    STAY();
}

APART static void handler(int number) {
    spin(0.002);
}

APART static int compare(const void *a, const void *b) {
    spin(0.001);
    return a < b;
}

APART static void below_a_megabyte(void) {
    volatile char room[1 << 20];
    room[0] = 1;
    bottom();
    room[1] = room[0];
}

// Its buffer's pages are never touched.
APART static void below_a_gap(void) {
    char line[16384];
    __asm__ volatile("" : : "r"(line) : "memory");
    bottom();
    STAY();
}

APART static void *in_thread(void *unused) {
    while (cpu_seconds() < 0.2)
        below_a_gap();
    return unused;
}

int main(int argc, char **argv) {
    int numbers[3] = {0};
    signal(SIGUSR1, handler); // NOLINT(bugprone-signal-handler,cert-sig30-c): it only spins.
    pthread_t thread;
    if (argc > 1 && strcmp(argv[1], "gap") == 0)
        return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
    for (int round = 0; argc > 1 && cpu_seconds() < 0.2; round++) {
        if (strcmp(argv[1], "recursion") == 0)
            ping(1 + round * 37 % 400);
        else if (strcmp(argv[1], "long") == 0)
            ping(3000 + round * 37 % 400);
        else if (strcmp(argv[1], "signal") == 0)
            raise(SIGUSR1);
        else if (strcmp(argv[1], "callback") == 0)
            qsort(numbers, 3, sizeof *numbers, compare);
        else
            below_a_megabyte();
    }
    return 0;
}
