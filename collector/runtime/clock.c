#include "collector/runtime/clock.h"

// The vDSO is kernel code, which leaves the vector registers alone.
int64_t tt_clock_system(clockid_t clock) {
    struct timespec now = {0};
    if (tt_runtime.vdso_clock)
        tt_runtime.vdso_clock(clock, &now);
    else
        TT_SYSCALL(SYS_clock_gettime, clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}
