#include "collector/runtime/threads.h"

#include "collector/runtime/stack.h"
#include "collector/runtime/timing.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
    // Threads beyond this many take over the records of ended ones.
    DISTINCT_THREADS = 64,
    FIRST_FRAMES = 96,
    FIRST_CACHE_SLOTS = 64,
    // glibc allocates memory for later keys, which a hook must not cause.
    KEYS_WITHOUT_MALLOC = 32,
    // A signal frame puts a handler further than this below the hook that it interrupted.
    SIGNAL_FRAME_MINIMUM = 512,
    MAX_LEVELS = 64,
};

TtSharedThread tt_no_thread;
static TtThread unclaimed = {.shared = &tt_no_thread};
__thread TtLocal tt_local = {.thread = &unclaimed};

static pthread_key_t end_key = KEYS_WITHOUT_MALLOC;
static uint32_t thread_count, claims;

TtMute tt_thread_mute(void) {
    uint64_t signals = tt_block_signals();
    TtMute mute = {tt_local, signals};
    tt_local = (TtLocal){.thread = &unclaimed, .muted = true};
    return mute;
}

void tt_thread_unmute(TtMute mute) {
    tt_local = mute.local;
    tt_restore_signals(mute.signals);
}

TtThread *tt_thread_new_scratch(void) {
    TtArena arena = {0};
    TtSharedThread *shared = tt_arena_take(&arena, sizeof *shared);
    struct {
        TtThread thread;
        TtArc *slots[FIRST_CACHE_SLOTS];
        TtFrame frames[FIRST_FRAMES];
    } *memory = shared ? tt_map_working(sizeof *memory) : NULL;
    if (!memory)
        return NULL;
    // These two fit in the chunk that was just begun.
    shared->owner = shared->contexts = tt_arena_take(&arena, sizeof(TtContext));
    shared->arcs = tt_arena_take(&arena, sizeof(TtArc));
    shared->arcs->to = shared->contexts;
    memory->frames[0] = (TtFrame){.sp = INTPTR_MAX, .arc = shared->arcs};
    memory->thread = (TtThread){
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

#define PUSH(list, item)                                                                           \
    do                                                                                             \
        (item)->older = TT_READ(list);                                                             \
    while (!__sync_bool_compare_and_swap(&(list), (item)->older, item))

static TtThread *create(TtThread *outer) {
    TtThread *thread = tt_thread_new_scratch();
    if (!thread)
        return NULL;
    thread->outer = outer;
    thread->shared->outer = outer ? outer->shared : NULL;
    PUSH(tt_runtime.process->threads, thread->shared);
    PUSH(tt_runtime.threads, thread);
    return thread;
}

static bool is_dead(const TtThread *thread) {
    int32_t tid = TT_READ(thread->shared->tid);
    return tid > 0 && TT_SYSCALL(SYS_tgkill, tt_runtime.pid, tid, 0) == -ESRCH;
}

// A thread makes calls until its very end, so only the kernel can tell that its records are free.
// Threads that had no chance to say they were ending are asked after in turn.
static TtThread *take_over(uintptr_t function, bool any_function) {
    uint32_t turn = __atomic_add_fetch(&claims, 1, __ATOMIC_RELAXED) % TT_READ(thread_count);
    for (TtThread *thread = TT_READ(tt_runtime.threads); thread; thread = thread->older) {
        if (thread->outer)
            continue;
        bool suspected = turn-- == 0 || TT_READ(thread->ending);
        int32_t tid = TT_READ(thread->shared->tid);
        if (suspected && (any_function || thread->first_function == function) && is_dead(thread) &&
            __sync_bool_compare_and_swap(&thread->shared->tid, tid, 0)) {
            for (TtThread *level = thread; level; level = level->nested) {
                level->top = level->base;
                tt_timing_begin(level);
                tt_thread_release(level);
            }
            return thread;
        }
    }
    return NULL;
}

static TtThread *find_records(uintptr_t function) {
    uint32_t count = TT_READ(thread_count);
    TtThread *thread = count >= DISTINCT_THREADS ? take_over(function, false) : NULL;
    if (!thread && count >= 2 * DISTINCT_THREADS)
        thread = take_over(function, true);
    if (!thread && (thread = create(NULL))) {
        thread->first_function = function;
        __atomic_add_fetch(&thread_count, 1, __ATOMIC_RELAXED);
    }
    return thread;
}

static TtThread *claim(uintptr_t function) {
    TtMute mute = tt_thread_mute();
    TtThread *before = mute.local.thread;
    // A signal handler may have got here first.
    TtThread *thread = before->shared != &tt_no_thread ? before : find_records(function);
    if (!thread) {
        __atomic_add_fetch(&tt_runtime.header->lost_threads, 1, __ATOMIC_RELAXED);
        mute.local.muted = true;
    } else if (thread != before) {
        thread->ending = thread->shared->ended = 0;
        thread->shared->count++;
        TT_SYSCALL(SYS_prctl, PR_GET_NAME, thread->shared->name);
        TT_PUBLISH(thread->shared->tid, (int32_t)TT_SYSCALL(SYS_gettid));
        if (end_key < KEYS_WITHOUT_MALLOC)
            pthread_setspecific(end_key, thread);
        if (before->serial)
            tt_stack_carry_over(thread, before);
        tt_thread_release(thread);
        mute.local.thread = thread;
    }
    tt_thread_unmute(mute);
    return thread;
}

static TtThread *nested_level(TtThread *thread) {
    if (!thread->nested) {
        uint64_t mask = tt_block_signals();
        if (!thread->nested && (thread->nested = create(thread)))
            TT_PUBLISH(thread->shared->nested, thread->nested->shared);
        tt_restore_signals(mask);
    }
    return thread->nested;
}

// Whether code at `sp` has left for good the hook that `thread` was inside at `hook`, as when a
// signal handler jumps out, rather than running in a handler that will return to it.
static bool has_left(const TtThread *thread, uintptr_t hook, uintptr_t sp) {
    const TtThread *nested = thread->nested;
    if (nested && nested->top != nested->base && nested->top->sp - sp < SIGNAL_FRAME_MINIMUM)
        return false;
    stack_t alternate = {0};
    TT_SYSCALL(SYS_sigaltstack, NULL, &alternate);
    bool hook_on_it = hook - (uintptr_t)alternate.ss_sp < alternate.ss_size;
    if (hook_on_it != (sp - (uintptr_t)alternate.ss_sp < alternate.ss_size))
        return hook_on_it;
    return sp + SIGNAL_FRAME_MINIMUM >= hook;
}

static void abandon_hook(TtThread *thread) {
    uint64_t mask = tt_block_signals();
    for (TtThread *level = thread->nested; level; level = level->nested) {
        tt_stack_abandon(level, level->base);
        tt_thread_release(level);
    }
    tt_timing_find_owner(thread);
    tt_thread_release(thread);
    tt_restore_signals(mask);
}

TtThread *tt_thread_acquire(uintptr_t sp, uintptr_t function) {
    if (tt_local.muted || (!TT_READ(tt_gate.open) && !tt_runtime_reopen()))
        return NULL;
    TtThread *thread = tt_local.thread;
    if (thread->shared == &tt_no_thread)
        thread = claim(function);
    for (int level = 0; thread && level < MAX_LEVELS; level++) {
        uintptr_t state = TT_READ(thread->shared->state);
        if (!(state & TT_STATE_IDLE) && has_left(thread, state, sp))
            abandon_hook(thread);
        if (TT_READ(thread->shared->state) & TT_STATE_IDLE) {
            thread->shared->state = sp | TT_STATE_MEASURED;
            TT_ORDER();
            return thread;
        }
        thread = nested_level(thread);
    }
    if (function && tt_local.thread->shared != &tt_no_thread)
        tt_local.thread->shared->lost++;
    return NULL;
}

void tt_thread_touch(void) {
    TtThread *thread = tt_thread_acquire((uintptr_t)__builtin_dwarf_cfa(), 0);
    if (thread)
        tt_thread_release(thread);
}

static void note_end(TtSharedThread *shared) {
    struct rusage usage = {0};
    if (shared->ended || TT_SYSCALL(SYS_getrusage, RUSAGE_THREAD, &usage) != 0)
        return;
    TT_SYSCALL(SYS_prctl, PR_GET_NAME, shared->name);
    shared->user += usage.ru_utime.tv_sec * 1000000000 + usage.ru_utime.tv_usec * 1000;
    shared->system += usage.ru_stime.tv_sec * 1000000000 + usage.ru_stime.tv_usec * 1000;
    shared->ended = 1;
}

// Frames are still open here after pthread_exit and cancellation.
static void end_thread(void *unused) {
    if (tt_local.thread->shared == &tt_no_thread)
        return;
    TtThread *thread = tt_thread_acquire((uintptr_t)__builtin_dwarf_cfa(), 0);
    if (!thread)
        return;
    tt_stack_abandon(thread, thread->base);
    tt_thread_release(thread);
    note_end(tt_local.thread->shared);
    TT_PUBLISH(tt_local.thread->ending, 1);
}

void tt_thread_before_exit(void) {
    if (tt_local.thread->shared == &tt_no_thread)
        return;
    TtThread *thread = tt_thread_acquire((uintptr_t)__builtin_dwarf_cfa(), 0);
    if (!thread)
        return;
    tt_timing_charge(thread, tt_clock_now(), 0);
    tt_thread_release(thread);
    note_end(tt_local.thread->shared);
}

void tt_threads_prepare(void) {
    pthread_key_create(&end_key, end_thread);
}

void tt_threads_disown(void) {
    for (TtThread *thread = tt_runtime.threads; thread; thread = thread->older) {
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
