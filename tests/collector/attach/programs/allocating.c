// One thread, which is nearly always inside malloc. With OWN_MALLOC that is the program's own,
// which notices if it is entered twice; the C library's would deadlock or be corrupted.
#include "subject.h"

#include <poll.h>
#include <string.h>

#ifdef OWN_MALLOC
void *__libc_malloc(size_t size);

static volatile int held;

MEASURED static void linger(void) {
    for (volatile int i = 0; i < 2000; i++)
        continue;
}

MEASURED static void *take(size_t size) {
    REQUIRE(!held);
    held = 1;
    linger();
    void *block = __libc_malloc(size);
    held = 0;
    return block;
}

// A tail call, which leaves no frame of this name.
MEASURED void *malloc(size_t size) {
    return take(size);
}
#endif

static void *nothing(void *unused) {
    return unused;
}

int main(void) {
    pthread_join(start(nothing), NULL); // From now on the C library locks.
    static char *volatile blocks[64];
    for (unsigned i = 0;; i++) {
        free(blocks[i % 64]);
        REQUIRE((blocks[i % 64] = malloc(1100 + i * 16 % 4096)));
#ifdef OWN_MALLOC
        for (volatile int rounds = 0; rounds < 200; rounds++)
            continue;
#endif
        if (i % 1024 == 0 && poll(&(struct pollfd){0, POLLIN, 0}, 1, 0) > 0 && !serve_one(NULL))
            return 0;
    }
}
