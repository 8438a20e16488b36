// Makes calls in threads and a child, then writes over the shared memory, as a stray pointer would.
// It leaves by a system call, as its own hooks could not survive that.
#include "../../programs/common.h"
#include "collector/protocol/layout.h"
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

enum { WORDS = 1 << 17 }; // More than the header and the chunks in use.

COUNTED long descend(long depth) {
    return depth ? KEEP(descend(depth - 1) + 1) : 0;
}

COUNTED void *work(void *unused) {
    for (int i = 0; i < 2000; i++)
        descend(i % 5);
    return NULL;
}

static uint64_t *find_segment(void) {
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps))
        if (strstr(line, "/SYSV"))
            return (uint64_t *)strtoull(line, NULL, 16);
    abort();
}

#define BARE_CALL(number, argument)                                                                \
    __asm__ volatile("mov %0, %%eax; syscall"                                                      \
                     :                                                                             \
                     : "i"(number), "D"(argument), "S"(0)                                          \
                     : "rax", "rcx", "r11", "memory")

// The arguments are a seed, and how many words in a thousand to change. With none, it changes only
// the calibrated cost of a call.
int main(int argc, char **argv) {
    CHECK(argc == 3);
    uint64_t seed = strtoull(argv[1], NULL, 10), share = strtoull(argv[2], NULL, 10);
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, work, NULL) && !pthread_join(thread, NULL));
    pid_t child = fork();
    work(NULL);
    if (child == 0)
        _exit(0);
    AWAIT(child);
    uint64_t *words = find_segment();
    if (share == 0)
        ((TtHeader *)words)->cost[TT_ROUTE_HOOKS].inner = INT32_MAX;
    for (uint64_t i = 0; i < WORDS; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        uint64_t random = seed >> 33;
        const uint64_t values[] = {0,
                                   UINT64_MAX,
                                   INT64_MAX,
                                   seed,
                                   random % 4,
                                   words[i] + 64,
                                   (uintptr_t)(words + (i & ~7U)),
                                   words[i - (i >= 16) * 16]};
        if (random / 8 % 1000 < share)
            words[i] = values[random % 8];
    }
    BARE_CALL(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000000});
    BARE_CALL(SYS_exit_group, NULL);
    return 1;
}
