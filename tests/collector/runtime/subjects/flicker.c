// One thread pauses and resumes the recording without rest, while another makes timed calls.
#include "../../programs/common.h"
#include <dlfcn.h>
#include <pthread.h>

static volatile int done;

COUNTED void work(void) {
    for (int i = 0; i < 20000; i++)
        KEEP(i);
}

static void *flicker(void *unused) {
    void (*pause_recording)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "ticktree_pause");
    void (*resume_recording)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "ticktree_resume");
    while (!done) {
        pause_recording();
        resume_recording();
    }
    return NULL;
}

int main(void) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, flicker, NULL));
    for (int i = 0; i < 20000; i++)
        work();
    done = 1;
    return pthread_join(thread, NULL);
}
