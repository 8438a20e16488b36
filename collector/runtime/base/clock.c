#include "collector/runtime/base/clock.h"

#include "collector/runtime/base/seccomp.h"

// The vDSO is kernel code, which leaves the vector registers alone. It makes a system call for a
// thread's clock, and on some machines for the monotonic one, but never for the coarse one.
int64_t tt_clock_system(clockid_t clock) {
    static __thread int64_t latest;
    struct timespec now = {0};
    if (clock != CLOCK_MONOTONIC || !tt_runtime.vdso_clock) {
        TT_SYSCALL(SYS_clock_gettime, clock, &now);
        return now.tv_sec * 1000000000 + now.tv_nsec;
    }
    bool exact = TT_SECCOMP_ALLOWS(SYS_clock_gettime, clock, (long)&now);
    tt_runtime.vdso_clock(exact ? clock : CLOCK_MONOTONIC_COARSE, &now);
    int64_t time = now.tv_sec * 1000000000 + now.tv_nsec;
    return latest = time > latest ? time : latest;
}

// The child of a vfork uses its parent's records with a clock of its own, which starts from 0.
int64_t tt_clock_thread(void) {
    static __thread int64_t latest;
    static __thread uint32_t serial;
    int64_t now = tt_clock_system(CLOCK_THREAD_CPUTIME_ID);
    if (now > latest || serial != tt_runtime.serial)
        latest = now;
    serial = tt_runtime.serial;
    return latest;
}
