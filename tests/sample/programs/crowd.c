// Runs 400 threads, one after another.
#include "spin.h"

#include <pthread.h>

APART static void *brief(void *unused) {
    spin(0.001);
    return unused;
}

int main(void) {
    for (int i = 0; i < 400; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, brief, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
