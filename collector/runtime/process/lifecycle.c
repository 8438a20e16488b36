#include "collector/runtime/base/state.h"

#include "collector/runtime/base/chunks.h"
#include "collector/runtime/base/clock.h"
#include "collector/runtime/base/interpose.h"
#include "collector/runtime/heap/hooks.h"
#include "collector/runtime/ipc/rpc-client.h"
#include "collector/runtime/patch/crashes.h"
#include "collector/runtime/patch/plans.h"
#include "collector/runtime/process/environment.h"
#include "collector/runtime/process/forks.h"
#include "collector/runtime/process/modules.h"
#include "collector/runtime/process/sandbox.h"
#include "collector/runtime/timing/brief.h"
#include "collector/runtime/timing/suspended-frames.h"
#include "collector/runtime/timing/thread-end.h"
#include "collector/runtime/timing/threads.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

TtRuntime tt_runtime;
TtGate tt_gate;

// Whether the host's pid namespace is the caller's.
static bool shares_pids(void) {
    struct stat space = {0};
    if (TT_SYSCALL(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &space, 0) == 0)
        return space.st_ino == tt_runtime.header->pid_namespace;
    return !tt_runtime.foreign && TT_SYSCALL(SYS_getpid) != 1;
}

static uint32_t take_serial(void) {
    return __atomic_add_fetch(&tt_runtime.header->next_serial, 1, __ATOMIC_RELAXED);
}

// The kernel gives the creator of a segment by the pid that it has for whoever asks.
static int32_t find_outer_pid(void) {
    long id = TT_SYSCALL(SYS_shmget, IPC_PRIVATE, 1, IPC_CREAT | 0600);
    void *token = tt_attach_segment(id, 0);
    TT_SYSCALL(SYS_shmctl, id, IPC_RMID, NULL);
    TtRpcRequest question = {.kind = TT_REQUEST_CREATOR, .value = id};
    bool known = token && tt_rpc_ask(&question) && question.answer > 0;
    TT_SYSCALL(SYS_shmdt, token);
    return known ? (int32_t)question.answer : -1;
}

// Makes this process's record, and introduces it to the host.
static bool begin_process(void) {
    bool is_forked = tt_runtime.serial != 0;
    tt_runtime.serial = take_serial();
    tt_runtime.pid = (int32_t)TT_SYSCALL(SYS_getpid);
    tt_runtime.foreign = !shares_pids();
    tt_runtime.outer_pid = -1;
    if (tt_runtime.foreign)
        tt_runtime.outer_pid = find_outer_pid();
    tt_runtime.process = tt_chunk_take();
    if (!tt_runtime.process) {
        __atomic_add_fetch(&tt_runtime.header->lost_threads, 1, __ATOMIC_RELAXED);
        return false;
    }
    tt_runtime.process->counters_paused = tt_is_paused(TT_READ(tt_runtime.header->pause));
    tt_plans_begin_process(is_forked);
    TtRpcRequest question = {
        .kind = TT_REQUEST_START,
        .address = (uintptr_t)tt_runtime.process,
        .value = (int64_t)(uintptr_t)tt_runtime.header,
    };
    return tt_rpc_ask(&question);
}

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
        if (begin_process())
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
    TtHeader *header = tt_attach_segment(inheritance.segment, 0);
    if (!header)
        return false;
    if (header->magic != TT_LAYOUT_MAGIC) {
        TT_SYSCALL(SYS_shmdt, header);
        return false;
    }
    tt_sandbox_inherit(header, inheritance.filters);
    TT_SYSCALL(SYS_madvise, header, header->size, MADV_DONTDUMP);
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
