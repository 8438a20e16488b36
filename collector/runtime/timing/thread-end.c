#include "collector/runtime/timing/thread-end.h"

#include "collector/runtime/base/interpose.h"
#include "collector/runtime/timing/pacing.h"
#include "collector/runtime/timing/rpc-cache.h"
#include "collector/runtime/timing/shadow-stack.h"
#include "collector/runtime/timing/timers.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>

// glibc allocates memory for later keys, which a hook must not cause.
enum { KEYS_WITHOUT_MALLOC = 32 };

static pthread_key_t end_key = KEYS_WITHOUT_MALLOC;

// The kernel counts from the thread's birth, through any exec, so a record takes off what the
// thread had used when it came and adds what it has used when it goes.
static void add_usage(TtSharedThread *shared, int sign) {
    struct rusage usage = {0};
    TT_SYSCALL(SYS_getrusage, RUSAGE_THREAD, &usage);
    TT_SYSCALL(SYS_prctl, PR_GET_NAME, shared->name);
    shared->user += sign * (usage.ru_utime.tv_sec * 1000000000 + usage.ru_utime.tv_usec * 1000);
    shared->system += sign * (usage.ru_stime.tv_sec * 1000000000 + usage.ru_stime.tv_usec * 1000);
    shared->ended = sign > 0;
}

// Returns the calling thread's records, or NULL if it has none.
static TtRuntimeThread *close_records(bool with_frames) {
    if (!tt_thread_has_records(tt_local.thread))
        return NULL;
    TtRuntimeThread *thread = tt_thread_acquire((uintptr_t)__builtin_dwarf_cfa(), 0);
    if (!thread)
        return NULL;
    if (with_frames)
        tt_stack_abandon(thread, thread->base);
    tt_timing_charge(thread, tt_clock_wall(), 0);
    tt_thread_release(thread);
    if (!tt_local.thread->shared->ended)
        add_usage(tt_local.thread->shared, 1);
    return tt_local.thread;
}

// Frames are still open here after pthread_exit and cancellation, even those of a hook.
static void end_thread(void *unused) {
    TtRuntimeThread *thread = !tt_thread_has_records(tt_local.thread)
                                  ? NULL
                                  : tt_thread_acquire_after_jump((uintptr_t)__builtin_dwarf_cfa());
    if (thread)
        tt_thread_release(thread);
    if ((thread = close_records(true)))
        TT_PUBLISH(thread->ending, 1);
}

void tt_thread_end_prepare(void) {
    TT_NEXT(pthread_key_create, KEY_CREATE)(&end_key, end_thread);
}

void tt_thread_end_watch(TtRuntimeThread *thread) {
    thread->ending = 0;
    add_usage(thread->shared, -1);
    if (end_key < KEYS_WITHOUT_MALLOC)
        TT_NEXT(pthread_setspecific, SETSPECIFIC)(end_key, thread);
}

void tt_thread_end_withdraw(void) {
    if (tt_local.muted)
        return;
    tt_rpc_ask_aside(
        &(TtRpcRequest){.kind = TT_REQUEST_OMISSION, .value = TT_OMISSION_SHARED_STATE});
    tt_pacing_note_gap();
    close_records(true);
    tt_restore_signals(tt_thread_mute().signals);
}

// The other threads die where they stand, so the host has to divide their last interval.
static void note_other_threads(void) {
    for (const TtRuntimeThread *thread = TT_READ(tt_runtime.threads); thread;
         thread = thread->older) {
        TtSharedThread *shared = thread->shared;
        int32_t tid = TT_READ(shared->tid);
        int64_t used = tid > 0 && !TT_READ(shared->ended) ? tt_clock_cpu(tid) : -1;
        if (used >= 0)
            shared->final_off_cpu = tt_clock_wall() - used;
    }
}

bool tt_thread_end_announce(void) {
    if (!tt_gate.open || TT_SYSCALL(SYS_getpid) != tt_runtime.pid)
        return false;
    close_records(false);
    if (!tt_pacing_has_gaps())
        note_other_threads();
    tt_runtime.process->ended = tt_clock_wall();
    return true;
}

void tt_thread_end_retract(void) {
    if (!tt_gate.open)
        return;
    tt_runtime.process->ended = 0;
    if (tt_local.thread->shared->ended)
        add_usage(tt_local.thread->shared, -1);
}
