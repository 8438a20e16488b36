// Calls of known lengths: sleeps, and work that ends when the thread has used enough CPU time.
#include "../../programs/common.h"
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

COUNTED void nap(int microseconds) {
    if (microseconds)
        usleep(microseconds);
    BARRIER();
}

COUNTED void usually(void) {
    for (int i = 0; i < 70; i++)
        nap(0); // instant
    for (int i = 0; i < 27; i++)
        nap(2000); // short
    BARRIER();
}

COUNTED void *rarely(void *unused) {
    pthread_setname_np(pthread_self(), "sleeper");
    for (int i = 0; i < 3; i++)
        nap(100000); // long
    return NULL;
}

static long used(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

COUNTED void *compute(void *unused) {
    pthread_setname_np(pthread_self(), "user");
    for (long end = used() + 101; used() < end;)
        for (int i = 0; i < 1000000; i++)
            KEEP(i);
    return NULL;
}

COUNTED void *copy(void *unused) {
    static char buffer[1 << 20];
    pthread_setname_np(pthread_self(), "kernel");
    int zeros = open("/dev/zero", O_RDONLY);
    for (long end = used() + 101; used() < end;)
        CHECK(read(zeros, buffer, sizeof buffer) > 0);
    return NULL;
}

COUNTED void leave(void) {
    _exit(0);
}

COUNTED void spawn(void) {
    pid_t child = vfork();
    if (child == 0)
        leave();
    AWAIT(child);
}

static void in_thread(void *(*body)(void *)) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, body, NULL) && !pthread_join(thread, NULL));
}

int main(int argc, char **argv) {
    if (argc == 1) {
        usually();
        in_thread(rarely);
    } else if (strcmp(argv[1], "busy") == 0) {
        in_thread(compute);
        in_thread(copy);
        nap(300000);
    } else if (strcmp(argv[1], "vfork") == 0) {
        compute(NULL);
        spawn();
    } else if (strcmp(argv[1], "exec") == 0) {
        compute(NULL);
        execl("/no such program", "", NULL);
        compute(NULL);
        execl(argv[0], argv[0], "nothing", NULL);
    }
    return 0;
}
