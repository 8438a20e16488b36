// A program with its own versions of the C library's functions, which work only once it has
// started, as those of a sanitizer do.
// flags: -rdynamic -pthread
// expect calls main 1
// expect calls work 2
// expect exit 0
#include "common.h"
#include <pthread.h>

#define NOT_READY(function)                                                                        \
    void own_##function(void) __asm__(#function);                                                  \
    void own_##function(void) {                                                                    \
        CHECK(!#function);                                                                         \
    }

NOT_READY(dl_iterate_phdr)
NOT_READY(dladdr)
NOT_READY(getauxval)
NOT_READY(pthread_key_create)
NOT_READY(pthread_setspecific)

COUNTED void *work(void *unused) {
    KEEP(0);
    return NULL;
}

int main(void) {
    pthread_t thread;
    work(NULL);
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return 0;
}
