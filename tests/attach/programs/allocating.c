// One thread, which is nearly always inside malloc. With OWN_MALLOC that is the program's own,
// which notices if it is entered twice; the C library's would deadlock or be corrupted.
#include "subject.h"

#include <poll.h>
#include <string.h>

#ifdef OWN_MALLOC
void *__libc_malloc(size_t size);

static volatile int held;

MEASURED static void linger(int rounds) {
    for (volatile int i = 0; i < rounds; i++)
        continue;
}

MEASURED void *malloc(size_t size) {
    REQUIRE(!held);
    held = 1;
    linger(2000);
    void *block = __libc_malloc(size);
    held = 0;
    return block;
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
        linger(200);
#endif
        if (i % 1024 == 0 && poll(&(struct pollfd){0, POLLIN, 0}, 1, 0) > 0 && !serve_one(NULL))
            return 0;
    }
}
