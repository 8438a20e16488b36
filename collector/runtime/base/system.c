#include "collector/runtime/base/system.h"

#include <signal.h>
#include <sys/mman.h>
#include <time.h>

// The compiler may call these two for any copy or initialiser. They are hidden from the program.
void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memset(void *to, int byte, size_t size);

void *memcpy(void *restrict to, const void *restrict from, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

void *tt_map(size_t size) {
    long address = TT_SYSCALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return address < 0 ? NULL : (void *)address;
}

// Any beyond these stay mapped.
enum { MAX_WORKING = 1 << 16 };

static struct {
    void *start;
    size_t size;
} working[MAX_WORKING];
static size_t working_count;

void *tt_map_working(size_t size) {
    void *start = tt_map(size);
    size_t index = start ? __atomic_fetch_add(&working_count, 1, __ATOMIC_RELAXED) : MAX_WORKING;
    if (index < MAX_WORKING) {
        working[index].start = start;
        working[index].size = size;
    }
    return start;
}

void tt_unmap_working(void) {
    for (size_t i = 0; i < working_count && i < MAX_WORKING; i++) {
        TT_SYSCALL(SYS_munmap, working[i].start, working[i].size);
        working[i].size = 0;
    }
    working_count = 0;
}

void *tt_attach_segment(long id, int flags) {
    long address = TT_SYSCALL(SYS_shmat, id, 0, flags);
    return address < 0 ? NULL : (void *)address;
}

void tt_nap(long nanoseconds) {
    TT_SYSCALL(SYS_ppoll, NULL, 0, &(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

#define SIGNAL_BIT(number) (1ULL << ((number)-1))

uint64_t tt_block_signals(void) {
    // A fault that is blocked kills, where the program might have handled it.
    uint64_t blocked =
        ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGTRAP));
    uint64_t before = 0;
    TT_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &before, sizeof before);
    return before;
}

void tt_restore_signals(uint64_t mask) {
    TT_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
