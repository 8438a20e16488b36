// Threads that sit in system calls, none of which may end early or fail, until the input ends.
#include "subject.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <time.h>

enum { LARGE = 1 << 20, HOUR = 3600 };

static int ends[2], data[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int woken;

MEASURED static void *sleep_long(void *unused) {
    nanosleep(&(struct timespec){HOUR, 0}, NULL);
    REQUIRE(!"the sleep ended");
    return unused;
}

MEASURED static void *wait_in_poll(void *unused) {
    REQUIRE(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, HOUR * 1000) == 1);
    return unused;
}

MEASURED static void *wait_in_epoll(void *unused) {
    struct epoll_event event = {.events = EPOLLIN};
    int set = epoll_create1(0);
    REQUIRE(epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event) == 0);
    REQUIRE(epoll_wait(set, &event, 1, -1) == 1);
    return unused;
}

MEASURED static void *wait_for_lock(void *unused) {
    REQUIRE(pthread_mutex_lock(&mutex) == 0);
    return unused;
}

MEASURED static void *write_much(void *unused) {
    static char bytes[LARGE];
    REQUIRE(write(data[1], bytes, LARGE) == LARGE);
    return unused;
}

static void wake(int number) {
    woken = 1;
}

// Its mask while it waits is not the one that it has to get back.
MEASURED static void *suspend(void *unused) {
    sigset_t mask;
    sigemptyset(&mask);
    REQUIRE(sigsuspend(&mask) == -1 && woken);
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    REQUIRE(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGTERM));
    return unused;
}

int main(void) {
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    REQUIRE(signal(SIGUSR1, wake) != SIG_ERR && pipe(ends) == 0 && pipe(data) == 0);
    pthread_mutex_lock(&mutex);
    start(sleep_long);
    pthread_t threads[] = {start(suspend), start(wait_in_poll), start(wait_in_epoll),
                           start(wait_for_lock), start(write_much)};
    while (serve_one(NULL))
        continue;
    pthread_kill(threads[0], SIGUSR1);
    pthread_mutex_unlock(&mutex);
    REQUIRE(write(ends[1], "", 1) == 1);
    for (ssize_t left = LARGE; left > 0;) {
        char bytes[4096];
        left -= read(data[0], bytes, sizeof bytes);
    }
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
