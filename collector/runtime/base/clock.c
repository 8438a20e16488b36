#include "collector/runtime/base/clock.h"

// The vDSO is kernel code, which leaves the vector registers alone.
int64_t tt_clock_system(clockid_t clock) {
    struct timespec now = {0};
    if (tt_runtime.vdso_clock)
        tt_runtime.vdso_clock(clock, &now);
    else
        TT_SYSCALL(SYS_clock_gettime, clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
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
