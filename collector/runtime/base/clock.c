#include "collector/runtime/base/clock.h"

#include "collector/runtime/base/seccomp.h"

// The vDSO is kernel code, which leaves the vector registers alone. On some machines it makes a
// system call for the monotonic clock, but never for the coarse one.
int64_t tt_clock_monotonic(void) {
    static TT_THREAD_LOCAL int64_t latest;
    struct timespec now = {0};
    if (!tt_runtime.vdso_clock) {
        TT_SYSCALL(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
        return now.tv_sec * 1000000000 + now.tv_nsec;
    }
    bool exact = TT_SECCOMP_ALLOWS(SYS_clock_gettime, CLOCK_MONOTONIC, (long)&now);
    tt_runtime.vdso_clock(exact ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE, &now);
    int64_t time = now.tv_sec * 1000000000 + now.tv_nsec;
    return latest = time > latest ? time : latest;
}

// The kernel names another thread's clock by its id, inverted, above three bits for the kind.
int64_t tt_clock_cpu(int32_t tid) {
    enum { THREAD_SCHEDULER_CLOCK = 6 };
    struct timespec used = {0};
    if (TT_SYSCALL(SYS_clock_gettime, (clockid_t)(~(uint32_t)tid << 3 | THREAD_SCHEDULER_CLOCK),
                   &used) != 0)
        return -1;
    return (used.tv_sec * 1000000000 + used.tv_nsec) * TT_TIME_PER_NS;
}
