// Reads the clock without pause, beside as many idle threads as its argument says. For each byte of
// input it prints the longest time in nanoseconds for which it was held up since the last.
#include "subject.h"

#include <poll.h>
#include <time.h>

enum { POLL_EVERY = 4096 };

MEASURED static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

MEASURED static void *idle(void *unused) {
    pause();
    return unused;
}

static long longest;

static void tell(char byte) {
    dprintf(1, "%ld\n", longest);
    longest = 0;
}

int main(int argc, char **argv) {
    for (int i = atoi(argv[1]); i > 0; i--)
        start(idle);
    for (long i = 0, last = now();; i++) {
        long time = now();
        longest = time - last > longest ? time - last : longest;
        last = time;
        if (i % POLL_EVERY == 0 && poll(&(struct pollfd){0, POLLIN, 0}, 1, 0) > 0 &&
            !serve_one(tell))
            return 0;
    }
}
