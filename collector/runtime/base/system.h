// The runtime's way to the kernel, which bypasses the C library.
//
// The program may replace, instrument or patch any function of libc, and those functions use
// vector registers that a patched function's arguments still occupy.
#pragma once

#ifdef __x86_64__
#include "collector/runtime/x86_64/machine.h"
#else
#include "collector/runtime/generic/machine.h"
#endif

#include <stddef.h>
#include <sys/syscall.h>

#define TT_EXPORT __attribute__((visibility("default")))
#define TT_INLINE static inline __attribute__((always_inline))
#define TT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// The freestanding runtime has no such storage, so there all threads share the variable.
#ifdef TT_FREESTANDING
#define TT_THREAD_LOCAL
#else
#define TT_THREAD_LOCAL __thread
#endif

// Orders memory accesses as a signal handler on the same thread sees them.
#define TT_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define TT_PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define TT_READ(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)

// Puts a record at the head of a list that is linked by `older`.
#define TT_PUSH(list, item)                                                                        \
    do                                                                                             \
        (item)->older = TT_READ(list);                                                             \
    while (!__sync_bool_compare_and_swap(&(list), (item)->older, item))

// Returns a negative error number on failure, and leaves errno and the vector registers alone. A
// call that the program's seccomp filter does not allow is not made, and gives -ENOSYS; but getpid
// and gettid are then answered from memory.
long tt_syscall(long number, long a, long b, long c, long d, long e, long f);

#define TT_SYSCALL_(number, a, b, c, d, e, f, ...)                                                 \
    tt_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define TT_SYSCALL(...) TT_SYSCALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

// A call that the program asked for, which is made whatever its filter says.
static inline long tt_syscall_for_program(long number, const long arguments[6]) {
    return tt_syscall6(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                       arguments[5]);
}

// Turns the kernel's result into the C library's.
long tt_with_errno(long result);

// Once for each process, on its first thread: notes getpid's answer, or a negative one of its own.
void tt_note_pid(void);

bool tt_same_bytes(const void *one, const void *other, size_t size);

// Has the kernel supply at once the pages that are about to be read or written, which takes less
// than half the time of a fault for each. An old kernel does nothing.
void tt_prefault(const void *start, size_t size, bool to_write);

// Sets memory aside for tt_map() to hand out once mmap is forbidden.
void tt_reserve_memory(void);

// Zeroed private memory, or NULL.
void *tt_map(size_t size);

// The same for threads' own use while they record. tt_unmap_working() frees all of it at once.
void *tt_map_working(size_t size);
void tt_unmap_working(void);

// A System V segment, or NULL.
void *tt_attach_segment(long id, int flags);

// Sleeps, without disturbing a sleep of the program's that the thread has yet to resume. The kernel
// remembers only one such call for a thread, and nanosleep() or a futex with a timeout replaces it.
// Where sleeping is forbidden it spins for about as long.
void tt_nap(long nanoseconds);

// Blocks all signals that can wait, unless that is forbidden, and returns the mask to restore.
// Other threads cannot install a seccomp filter until then.
uint64_t tt_block_signals(void);
void tt_restore_signals(uint64_t mask);

// The same in a new thread, with the mask that its creator got.
void tt_inherit_signals(uint64_t mask);
