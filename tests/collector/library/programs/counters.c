/* Counts a sleep and some work, and prints what it finds as lines of a name and a value. It is
 * also valid C++ and C89. */
#include <ticktree.h>

#include <stdio.h>
#include <time.h>

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void print_text(const char *name, double total) {
    ticktree_counter counter;
    ticktree_counter_init(&counter);
    counter.total = (uint64_t)total;
    printf("%s %s\n", name, ticktree_counter_format(&counter));
}

int main(void) {
    static ticktree_counter asleep, working;
    struct timespec nap = {0, 50000000};
    double start = seconds(CLOCK_MONOTONIC), until;
    uint64_t first_end = 0;
    int round;
    for (round = 0; round < 2; round++) {
        ticktree_counter_start(&asleep);
        nanosleep(&nap, NULL);
        ticktree_counter_start(&asleep);
        ticktree_counter_switch(&asleep, &working);
        if (round == 0)
            first_end = asleep.started + asleep.total - working.started;
        for (until = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.02;
             seconds(CLOCK_THREAD_CPUTIME_ID) < until;)
            continue;
        ticktree_counter_stop(&working);
        ticktree_counter_stop(&working);
    }
    printf("elapsed %f\n", seconds(CLOCK_MONOTONIC) - start);
    printf("asleep %f\nworking %f\n", ticktree_counter_seconds(&asleep),
           ticktree_counter_seconds(&working));
    printf("intervals %d\ngap %d\n", (int)working.intervals, (int)first_end);
    print_text("short", 1234);
    print_text("rounded", 999999.6e3);
    print_text("long", 7200e9);
    return 0;
}
