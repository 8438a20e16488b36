// 5,000 short-lived threads, four at a time: per-thread set-up, tear-down and reuse.
// flags: -pthread
// expect calls worker 5000
// expect calls leaf 15000
// expect edge worker leaf 15000
// expect exit 0
#include "common.h"
#include <pthread.h>

enum { THREADS = 5000, BATCH = 4 };

COUNTED long leaf(long x) {
    return KEEP(x + 1);
}

COUNTED void *worker(void *result) {
    *(long *)result = leaf(leaf(leaf(0)));
    return NULL;
}

int main(void) {
    long total = 0;
    for (int started = 0; started < THREADS; started += BATCH) {
        pthread_t threads[BATCH];
        long results[BATCH];
        for (int i = 0; i < BATCH; i++)
            CHECK(pthread_create(&threads[i], NULL, worker, &results[i]) == 0);
        for (int i = 0; i < BATCH; i++) {
            CHECK(pthread_join(threads[i], NULL) == 0);
            total += results[i];
        }
    }
    CHECK(total == 3 * THREADS);
    printf("short_threads total=%ld\n", total);
    return 0;
}
