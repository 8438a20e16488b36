// A lock that is seldom contended, and a rare call, among frequent short calls.
#include "hot.h"

#include <semaphore.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t wanted, held;

COUNTED void rare(void) {
    KEEP(0);
}

static void *hold(void *unused) {
    for (;;) {
        CHECK(sem_wait(&wanted) == 0);
        CHECK(pthread_mutex_trylock(&mutex) == 0);
        sem_post(&held);
        usleep(20000);
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

COUNTED void take(void) {
    pthread_mutex_lock(&mutex); // waits
    pthread_mutex_unlock(&mutex);
    BARRIER();
}

int main(void) {
    sem_init(&wanted, 0, 0);
    sem_init(&held, 0, 0);
    start(hold);
    for (int i = 0; i < 200; i++) {
        repeat(2L * HOT);
        rare();
        if (i % 20 == 19)
            CHECK(sem_post(&wanted) == 0 && sem_wait(&held) == 0);
        take();
    }
    return 0;
}
