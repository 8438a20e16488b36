// Threads that end in nested calls, by pthread_exit and by both kinds of cancellation. Clean-up
// handlers and key destructors make calls after that, and the main thread ends first.
// flags: -pthread
// expect calls worker 150
// expect edge worker nested 150
// expect edge nested exits 50
// expect edge nested sleeps 50
// expect edge nested spins 50
// expect calls clean_up 150
// expect edge clean_up leaf 150
// expect calls destroy 150
// expect edge destroy leaf 150
// expect edge exits destroy 0
// expect edge sleeps destroy 0
// expect edge spins destroy 0
// expect edge survivor leaf 1
// expect exit 0
#include "common.h"
#include <pthread.h>
#include <semaphore.h>

static pthread_key_t key;
static pthread_t first;
static sem_t ready;

COUNTED void leaf(void) {
    KEEP(0);
}
COUNTED void busy(void) {
    KEEP(0);
}
COUNTED void exits(void) {
    pthread_exit(NULL);
}

COUNTED void clean_up(void *unused) {
    leaf();
    BARRIER();
}

COUNTED void destroy(void *unused) {
    leaf();
    BARRIER();
}

COUNTED void sleeps(void) {
    sem_post(&ready);
    for (;;)
        pause();
}

COUNTED void spins(void) {
    sem_post(&ready);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (int i = 0; i < 20000; i++)
        busy();
    for (;;)
        pause();
}

COUNTED void nested(long way) {
    static void (*const ways[])(void) = {exits, sleeps, spins};
    ways[way]();
    BARRIER();
}

COUNTED void *worker(void *way) {
    pthread_setspecific(key, &key);
    pthread_cleanup_push(clean_up, NULL);
    nested((long)way);
    pthread_cleanup_pop(0);
    return NULL;
}

COUNTED void *survivor(void *unused) {
    CHECK(pthread_join(first, NULL) == 0);
    leaf();
    puts("the last thread ends");
    return NULL;
}

int main(void) {
    pthread_t thread;
    CHECK(pthread_key_create(&key, destroy) == 0 && sem_init(&ready, 0, 0) == 0);
    for (long i = 0; i < 150; i++) {
        void *result;
        CHECK(pthread_create(&thread, NULL, worker, (void *)(i % 3)) == 0);
        if (i % 3) {
            while (sem_wait(&ready) != 0)
                continue;
            pthread_cancel(thread);
        }
        CHECK(pthread_join(thread, &result) == 0 && result == (i % 3 ? PTHREAD_CANCELED : NULL));
    }
    first = pthread_self();
    CHECK(pthread_create(&thread, NULL, survivor, NULL) == 0);
    pthread_exit(NULL);
}
