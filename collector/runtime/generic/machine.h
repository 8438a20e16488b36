// What the runtime assumes of a 64-bit processor for which it has no folder of its own.
#pragma once

#include "collector/runtime/base/interpose.h"

#include <errno.h>
#include <linux/audit.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#define TT_RETURN_ADDRESS_ON_STACK 0
#define TT_HOOKS_READ_CYCLES 0
#define TT_HAS_GS_WRITES 0
#define TT_STRICT_MODE_STOPS_CYCLES 0

// With 0, any seccomp filter is taken to forbid everything.
#if defined(__aarch64__)
#define TT_AUDIT_ARCH AUDIT_ARCH_AARCH64
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
#define TT_AUDIT_ARCH AUDIT_ARCH_PPC64LE
#else
#define TT_AUDIT_ARCH 0
#endif

static inline void tt_spin_hint(void) {}

// Clears a word that is 0 or 1, and tells whether it was 1. No signal handler can come between.
static inline bool tt_take_in_thread(uintptr_t *word) {
    return __atomic_exchange_n(word, 0, __ATOMIC_RELAXED);
}

// Replaces a word if it is still `old`, likewise.
static inline bool tt_swap_in_thread(uint64_t *word, uint64_t old, uint64_t new) {
    return __sync_bool_compare_and_swap(word, old, new);
}

// Returns a negative error number on failure, and leaves errno alone.
static inline long tt_syscall6(long number, long a, long b, long c, long d, long e, long f) {
    int saved = errno;
    long result = TT_NEXT(syscall, SYSCALL)(number, a, b, c, d, e, f);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
}

static inline bool tt_is_signal_return(uintptr_t address) {
    return false;
}

// 0 for unknown: the frames that a longjmp left are then found at the next hook.
static inline uintptr_t tt_jump_target(const struct __jmp_buf_tag *buffer) {
    return 0;
}
