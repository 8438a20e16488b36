#include "collector/runtime/base/state.h"

#include "collector/runtime/base/clock.h"
#include "collector/runtime/base/interpose.h"
#include "collector/runtime/heap/hooks.h"
#include "collector/runtime/patch/crashes.h"
#include "collector/runtime/patch/plans.h"
#include "collector/runtime/process/environment.h"
#include "collector/runtime/process/forks.h"
#include "collector/runtime/process/introduction.h"
#include "collector/runtime/process/modules.h"
#include "collector/runtime/timing/brief.h"
#include "collector/runtime/timing/suspended-frames.h"
#include "collector/runtime/timing/thread-end.h"
#include "collector/runtime/timing/threads.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>

TtRuntime tt_runtime;
TtGate tt_gate;

void tt_runtime_stop(void) {
    tt_gate.open = 0;
    tt_threads_disown();
    tt_suspended_clear();
    tt_heap_forget();
    TtHeader *header = tt_runtime.header;
    tt_runtime.header = NULL;
    tt_runtime.process = NULL;
    tt_runtime.serial = 0;
    if (header && tt_plans_leave_recording())
        TT_SYSCALL(SYS_shmdt, header);
}

bool tt_runtime_reopen(void) {
    if (!TT_READ(tt_runtime.header))
        return false;
    uint64_t mask = tt_block_signals();
    while (__atomic_exchange_n(&tt_gate.recovering, 1, __ATOMIC_ACQUIRE))
        TT_SYSCALL(SYS_sched_yield);
    if (tt_runtime.header && !tt_gate.open) {
        tt_note_pid();
        tt_suspended_after_fork();
        tt_forks_shelter_hook();
        tt_threads_disown();
        tt_heap_forget();
        if (tt_introduction_make(tt_plans_begin_process))
            TT_PUBLISH(tt_gate.open, TT_GATE_OPEN | (tt_brief_is_wanted() ? TT_GATE_BRIEF : 0));
        else
            tt_runtime_stop();
    }
    TT_PUBLISH(tt_gate.recovering, 0);
    tt_restore_signals(mask);
    return tt_gate.open;
}

// A fork() is followed at once, so that the child's time counts from its birth. This also serves
// where the kernel does not wipe the gate.
static void follow_fork(void) {
    if (tt_runtime.pid != TT_SYSCALL(SYS_gettid)) {
        tt_gate.seccomp_holds = 0;
        tt_gate.open = 0;
        tt_gate.recovering = 0;
    }
    if (tt_thread_has_records(tt_local.thread))
        tt_thread_touch();
}

static void prepare_once(void) {
    static bool prepared;
    if (prepared)
        return;
    prepared = true;
    TT_SYSCALL(SYS_madvise, &tt_gate, sizeof tt_gate, MADV_WIPEONFORK);
    pthread_atfork(NULL, NULL, follow_fork);
    tt_thread_end_prepare();
}

static bool join(TtInheritance inheritance) {
    TtHeader *header = tt_introduction_map(inheritance.segment, inheritance.filters);
    if (!header)
        return false;
    prepare_once();
    uintptr_t vdso = TT_NEXT(getauxval, GETAUXVAL)(AT_SYSINFO_EHDR);
    tt_runtime.vdso_clock = vdso && header->vdso_clock ? (void *)(vdso + header->vdso_clock) : NULL;
    tt_runtime.may_write_gs = TT_NEXT(getauxval, GETAUXVAL)(AT_HWCAP2) & TT_HAS_GS_WRITES;
    // Other threads may be running, and whichever finds the gate shut first begins the records.
    TT_PUBLISH(tt_runtime.header, header);
    if (!tt_runtime_reopen())
        return false;
    if (!__atomic_exchange_n(&header->calibrated, 1, __ATOMIC_RELAXED))
        tt_plans_calibrate();
    tt_modules_start();
    return true;
}

// For libticktree, which loads the runtime into a program that runs by itself.
TT_EXPORT bool ticktree_runtime_start(long segment) __attribute__((alias("tt_runtime_start")));

bool tt_runtime_start(long segment) {
    return join((TtInheritance){.segment = segment});
}

// Linked with -z initfirst, so it runs before any other constructor, even the C library's.
__attribute__((constructor)) static void start(int argc, char **argv, char **environment) {
    TtInheritance inheritance = tt_environment_take(environment);
    tt_next_prepare();
    // An inherited seccomp filter could forbid what noting a crash takes.
    if (inheritance.segment >= 0 && join(inheritance) && !inheritance.filters)
        tt_crashes_watch();
}

__attribute__((destructor)) static void finish(void) {
    tt_modules_finish();
    tt_thread_end_announce();
}
