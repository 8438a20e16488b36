// Alternates work with each kind of call that a signal or a ptrace stop would fail with EINTR,
// and prints how many failed so. Then it counts SIGPROF, without and with a timer of its own.
#include "spin.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t ticks;

static void count_tick(int number) {
    ticks++;
}

static int interrupted(long result) {
    return result < 0 && errno == EINTR;
}

static int wait_in_every_way(void) {
    int failures = 0, sockets[2], poller = epoll_create1(0);
    struct timespec brief = {.tv_nsec = 30000};
    struct epoll_event event;
    sigset_t none;
    char byte;
    sigemptyset(&none);
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = 1},
               sizeof(struct timeval));
    for (int round = 0; round < 1500; round++) {
        for (volatile int i = 0; i < 20000 + round * 7919 % 40000; i++)
            continue;
        if (round % 64 == 0)
            failures += interrupted(read(sockets[0], &byte, 1));
        else if (round % 8 == 1)
            failures += interrupted(epoll_wait(poller, &event, 1, 1));
        else if (round % 8 == 2)
            failures +=
                interrupted(nanosleep(&brief, NULL)) + interrupted(ppoll(NULL, 0, &brief, NULL));
        else
            failures += interrupted(sigtimedwait(&none, NULL, &brief));
    }
    return failures;
}

int main(void) {
    printf("interrupted %d\n", wait_in_every_way());
    signal(SIGPROF, count_tick);
    spin(0.05);
    printf("stray signals %d\n", (int)ticks);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 10000}, NULL);
    while (!ticks)
        continue;
    spin(0.05);
    printf("own signals %d\n", (int)ticks);
    return 0;
}
