// What the runtime needs to know of x86-64.
#pragma once

#include <linux/audit.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

// A call leaves its return address in the word just below the caller's stack pointer.
#define TT_RETURN_ADDRESS_ON_STACK 1

// The bit of AT_HWCAP2 by which the kernel allows wrgsbase.
#define TT_HAS_GS_WRITES 2

// The hooks can time brief calls; see brief.h.
#define TT_HOOKS_READ_CYCLES 1

// How a seccomp filter knows this processor's system calls.
#define TT_AUDIT_ARCH AUDIT_ARCH_X86_64

// In seccomp's strict mode, rdtsc raises SIGSEGV.
#define TT_STRICT_MODE_STOPS_CYCLES 1

static inline void tt_spin_hint(void) {
    __builtin_ia32_pause();
}

// Returns a negative error number on failure, and leaves errno and the vector registers alone.
static inline long tt_syscall6(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

// Clears a word that is 0 or 1, and tells whether it was 1. No signal handler can come between the
// two, but it is no barrier to other threads.
// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes to it.
static inline bool tt_take_in_thread(uintptr_t *word) {
    bool was_set;
    __asm__ volatile("shrq %1" : "=@ccc"(was_set), "+m"(*word) : : "memory");
    return was_set;
}

// Replaces a word if it is still `old`. No signal handler can come between, as above.
// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes to it.
static inline bool tt_swap_in_thread(uint64_t *word, uint64_t old, uint64_t new) {
    bool swapped;
    __asm__ volatile("cmpxchgq %3, %1" : "=@ccz"(swapped), "+m"(*word), "+a"(old) : "r"(new));
    return swapped;
}

// Whether returning to `address` ends a signal handler: mov $SYS_rt_sigreturn, %rax; syscall.
static inline bool tt_is_signal_return(uintptr_t address) {
    static const char code[] = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";
    for (unsigned i = 0; i < sizeof code - 1; i++)
        if (((const char *)address)[i] != code[i])
            return false;
    return true;
}

// The stack pointer that a longjmp will restore. glibc stores it rotated and masked.
static inline uintptr_t tt_jump_target(const struct __jmp_buf_tag *buffer) {
    uintptr_t guard, stored = (uintptr_t)buffer->__jmpbuf[6];
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    return (stored >> 17 | stored << 47) ^ guard;
}
