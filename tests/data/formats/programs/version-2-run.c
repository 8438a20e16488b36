// The program of version-2-run.ticktree, which was recorded with --memory to fill every table.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t big = PTHREAD_MUTEX_INITIALIZER;
static void *volatile kept;
static volatile unsigned sum;

static inline unsigned square(unsigned x) {
    return x * x;
}

__attribute__((noinline)) static void step(unsigned x) {
    for (int i = 0; i < 8; i++)
        sum += square(sum + x);
}

static void *hold(void *unused) {
    pthread_mutex_lock(&big);
    usleep(60000);
    pthread_mutex_unlock(&big);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, hold, NULL);
    for (unsigned i = 0; i < 500000; i++)
        step(i);
    kept = malloc(1234);
    pthread_mutex_lock(&big);
    pthread_join(thread, NULL);
    abort();
}
