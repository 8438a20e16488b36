// Eight threads that start together and call the same functions.
// flags: -pthread
// expect calls worker 8
// expect calls step 160000
// expect calls leaf 320000
// expect edge worker step 160000
// expect edge step leaf 320000
// expect exit 0
#include "common.h"
#include <pthread.h>

enum { THREADS = 8, STEPS = 20000 };

static pthread_barrier_t start;

COUNTED long leaf(long x) {
    return KEEP(x + 1);
}
COUNTED long step(long x) {
    return KEEP(leaf(leaf(x)));
}

COUNTED void *worker(void *result) {
    long sum = 0;
    pthread_barrier_wait(&start);
    for (int i = 0; i < STEPS; i++)
        sum = step(sum);
    *(long *)result = sum;
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    long results[THREADS], total = 0;
    CHECK(pthread_barrier_init(&start, NULL, THREADS) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, worker, &results[i]) == 0);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
        total += results[i];
    }
    CHECK(total == 2 * THREADS * STEPS);
    printf("threads total=%ld\n", total);
    return 0;
}
