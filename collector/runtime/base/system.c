#include "collector/runtime/base/system.h"

#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/seccomp.h"
#include "collector/runtime/base/state.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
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

bool tt_same_bytes(const void *one, const void *other, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (((const char *)one)[i] != ((const char *)other)[i])
            return false;
    return true;
}

static long noted_pid;

// The C library keeps each thread's id, and the id of a thread's clock is made from it.
static long remembered_tid(void) {
    clockid_t clock = 0;
    TT_NEXT(pthread_getcpuclockid, GETCPUCLOCKID)(TT_NEXT(pthread_self, SELF)(), &clock);
    return ~(clock >> 3);
}

long tt_syscall(long number, long a, long b, long c, long d, long e, long f) {
    bool held = tt_seccomp_hold(), allowed = held && TT_SECCOMP_ALLOWS(number, a, b, c, d, e, f);
    long result = allowed ? tt_syscall6(number, a, b, c, d, e, f) : -ENOSYS;
    if (held)
        tt_seccomp_release();
    if (!allowed && (number == SYS_getpid || number == SYS_gettid))
        return number == SYS_getpid ? noted_pid : remembered_tid();
    return result;
}

long tt_with_errno(long result) {
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

// A bare fork leaves the C library with the parent's id, which the host would take for an exec.
void tt_note_pid(void) {
    static long inherited_tid;
    long tid = TT_SYSCALL(SYS_gettid);
    noted_pid = tid != inherited_tid ? tid : noted_pid > 0 ? -1 : noted_pid - 1;
    inherited_tid = tid;
    noted_pid = TT_SYSCALL(SYS_getpid);
}

void tt_prefault(const void *start, size_t size, bool to_write) {
    size_t before = (uintptr_t)start % TT_PAGE_SIZE;
    if (size > TT_PAGE_SIZE)
        TT_SYSCALL(SYS_madvise, (uintptr_t)start - before, before + size,
                   to_write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

enum { RESERVE_SIZE = 256 << 20, RESERVE_SHARE_OF_LIMIT = 32 };

static struct {
    char *start;
    size_t size, used;
    bool made;
} reserve;

static long map(size_t size) {
    return TT_SYSCALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void tt_reserve_memory(void) {
    if (__atomic_exchange_n(&reserve.made, true, __ATOMIC_RELAXED))
        return;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    TT_SYSCALL(SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
    size_t size = limit.rlim_cur / RESERVE_SHARE_OF_LIMIT;
    size = size < RESERVE_SIZE ? size : RESERVE_SIZE;
    long address = map(size);
    if (address < 0)
        return;
    reserve.start = (char *)address;
    TT_PUBLISH(reserve.size, size);
}

static void *take_from_reserve(size_t size) {
    size = (size + TT_PAGE_SIZE - 1) / TT_PAGE_SIZE * TT_PAGE_SIZE;
    for (;;) {
        size_t used = TT_READ(reserve.used);
        if (size > __atomic_load_n(&reserve.size, __ATOMIC_ACQUIRE) - used)
            return NULL;
        if (__sync_bool_compare_and_swap(&reserve.used, used, used + size))
            return reserve.start + used;
    }
}

void *tt_map(size_t size) {
    long address = map(size);
    return address == -ENOSYS ? take_from_reserve(size) : address < 0 ? NULL : (void *)address;
}

// How many mappings tt_unmap_working() can free. Any more stay mapped.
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

enum { NS_PER_SPIN = 20 };

void tt_nap(long nanoseconds) {
    if (TT_SYSCALL(SYS_ppoll, NULL, 0, &(struct timespec){.tv_nsec = nanoseconds}, NULL) != -ENOSYS)
        return;
    TT_SYSCALL(SYS_sched_yield);
    for (long spins = nanoseconds / NS_PER_SPIN; spins > 0; spins--) {
        tt_spin_hint();
        TT_ORDER();
    }
}

#define SIGNAL_BIT(number) (1ULL << ((number)-1))

// Says that no signals were blocked. SIGKILL is in no real mask, since it cannot be blocked.
#define NOT_BLOCKED SIGNAL_BIT(SIGKILL)

uint64_t tt_block_signals(void) {
    // A fault that is blocked kills, where the program might have handled it.
    uint64_t blocked =
        ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGTRAP));
    uint64_t before = NOT_BLOCKED;
    tt_seccomp_meet_thread();
    if (!tt_seccomp_hold())
        return before;
    if (TT_SECCOMP_ALLOWS(SYS_rt_sigprocmask, SIG_SETMASK, (long)&before, 0, sizeof before))
        TT_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &before, sizeof before);
    if (before == NOT_BLOCKED)
        tt_seccomp_release();
    return before;
}

void tt_restore_signals(uint64_t mask) {
    if (mask == NOT_BLOCKED)
        return;
    TT_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    tt_seccomp_release();
}

void tt_inherit_signals(uint64_t mask) {
    if (mask != NOT_BLOCKED)
        TT_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
