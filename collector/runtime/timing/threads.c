#include "collector/runtime/timing/threads.h"

#include "collector/runtime/timing/shadow-stack.h"
#include "collector/runtime/timing/thread-end.h"
#include "collector/runtime/timing/timers.h"

#include <errno.h>

enum {
    // Threads beyond this many take over the records of ended ones.
    DISTINCT_THREADS = 64,
    FIRST_FRAMES = 96,
    FIRST_CACHE_SLOTS = 64,
};

TtSharedThread tt_no_thread;
TtArc tt_no_arc;
static TtRuntimeThread unclaimed = {.shared = &tt_no_thread};
__thread TtLocal tt_local = {.thread = &unclaimed};

static uint32_t thread_count, claims;

TtMute tt_thread_mute(void) {
    uint64_t signals = tt_block_signals();
    TtMute mute = {tt_local, signals};
    tt_local = (TtLocal){.thread = &unclaimed, .muted = true, .gs_base = mute.local.gs_base};
    return mute;
}

void tt_thread_unmute(TtMute mute) {
    mute.local.gs_base = tt_local.gs_base;
    tt_local = mute.local;
    tt_restore_signals(mute.signals);
}

TtRuntimeThread *tt_thread_new_scratch(void) {
    TtArena arena = {0};
    TtSharedThread *shared = tt_arena_take(&arena, sizeof *shared);
    struct {
        TtArc *slots[FIRST_CACHE_SLOTS];
        TtRuntimeThread thread; // Not first; see TtGate.
        TtFrame frames[FIRST_FRAMES];
    } *memory = shared ? tt_map_working(sizeof *memory) : NULL;
    if (!memory)
        return NULL;
    // These two fit in the chunk that was just begun.
    shared->owner = shared->contexts = tt_arena_take(&arena, sizeof(TtContext));
    shared->arcs = tt_arena_take(&arena, sizeof(TtArc));
    shared->arcs->to = shared->contexts;
    shared->arcs->first = shared->arcs->next = &tt_no_arc;
    memory->frames[0] = (TtFrame){.sp = INTPTR_MAX, .arc = shared->arcs};
    memory->thread = (TtRuntimeThread){
        .shared = shared,
        .base = memory->frames,
        .top = memory->frames,
        .limit = memory->frames + FIRST_FRAMES - 1,
        .cache = {memory->slots, FIRST_CACHE_SLOTS - 1},
        .random = (uintptr_t)memory ^ (uint64_t)tt_clock_wall() << 20,
        .arena = arena,
        .serial = tt_runtime.serial,
    };
    tt_timing_begin(&memory->thread);
    tt_thread_release(&memory->thread);
    return &memory->thread;
}

TtRuntimeThread *tt_thread_new(TtRuntimeThread *outer) {
    TtRuntimeThread *thread = tt_thread_new_scratch();
    if (!thread)
        return NULL;
    thread->outer = outer;
    thread->shared->outer = outer ? outer->shared : NULL;
    TT_PUSH(tt_runtime.process->threads, thread->shared);
    TT_PUSH(tt_runtime.threads, thread);
    return thread;
}

static bool is_dead(const TtRuntimeThread *thread) {
    int32_t tid = TT_READ(thread->shared->tid);
    return tid > 0 && TT_SYSCALL(SYS_tgkill, tt_runtime.pid, tid, 0) == -ESRCH;
}

// A thread makes calls until its very end, so only the kernel can tell that its records are free.
// Threads that had no chance to say they were ending are asked after in turn.
static TtRuntimeThread *take_over(uintptr_t function, bool any_function) {
    uint32_t turn = __atomic_add_fetch(&claims, 1, __ATOMIC_RELAXED) % TT_READ(thread_count);
    for (TtRuntimeThread *thread = TT_READ(tt_runtime.threads); thread; thread = thread->older) {
        if (thread->outer)
            continue;
        bool suspected = turn-- == 0 || TT_READ(thread->ending);
        int32_t tid = TT_READ(thread->shared->tid);
        if (suspected && (any_function || thread->first_function == function) && is_dead(thread) &&
            __sync_bool_compare_and_swap(&thread->shared->tid, tid, 0)) {
            for (TtRuntimeThread *level = thread; level; level = level->nested) {
                level->top = level->base;
                tt_timing_begin(level);
                tt_thread_release(level);
            }
            return thread;
        }
    }
    return NULL;
}

static TtRuntimeThread *find_records(uintptr_t function) {
    uint32_t count = TT_READ(thread_count);
    TtRuntimeThread *thread = count >= DISTINCT_THREADS ? take_over(function, false) : NULL;
    if (!thread && count >= 2 * DISTINCT_THREADS)
        thread = take_over(function, true);
    if (!thread && (thread = tt_thread_new(NULL))) {
        thread->first_function = function;
        __atomic_add_fetch(&thread_count, 1, __ATOMIC_RELAXED);
    }
    return thread;
}

TtRuntimeThread *tt_thread_claim(uintptr_t function) {
    TtMute mute = tt_thread_mute();
    TtRuntimeThread *before = mute.local.thread;
    // A signal handler may have got here first.
    TtRuntimeThread *thread = tt_thread_has_records(before) ? before : find_records(function);
    if (!thread) {
        __atomic_add_fetch(&tt_runtime.header->lost_threads, 1, __ATOMIC_RELAXED);
        mute.local.muted = true;
    } else if (thread != before) {
        thread->shared->count++;
        tt_thread_end_watch(thread);
        TT_PUBLISH(thread->shared->tid, (int32_t)TT_SYSCALL(SYS_gettid));
        for (const TtRuntimeThread *level = before; before->serial && level; level = level->nested)
            tt_stack_carry_over(thread, level);
        tt_thread_release(thread);
        mute.local.thread = thread;
        mute.local.shared = thread->shared;
    }
    tt_thread_unmute(mute);
    return thread;
}

void tt_threads_disown(void) {
    for (TtRuntimeThread *thread = tt_runtime.threads; thread; thread = thread->older) {
        thread->is_free = 0;
        thread->counters = NULL;
        thread->shared = &tt_no_thread;
        // Only a forked child can still read the arcs that the frames point to.
        if (thread->serial != tt_runtime.serial || tt_runtime.pid == TT_SYSCALL(SYS_getpid))
            thread->serial = 0;
    }
    tt_runtime.threads = NULL;
    thread_count = 0;
}

void tt_thread_forget(TtLocal *local) {
    *local = (TtLocal){.thread = &unclaimed};
}
