#include "collector/host/attach/safepoint.h"

#include "collector/host/ptrace/remote-call.h"

#include <string.h>
#include <sys/resource.h>

enum { STACK_NEEDED = 64 << 10, LEAF_FRAME = 8 };

// These may hold the allocator's locks while they wait or call back, or the loader's. They are
// given without leading underscores and the prefix "libc_".
static const char *const allocating[] = {
    "malloc",         "calloc",   "realloc",       "free",
    "cfree",          "memalign", "aligned_alloc", "valloc",
    "pvalloc",        "mallinfo", "mallinfo2",     "posix_memalign",
    "malloc_trim",    "mallopt",  "malloc_info",   "malloc_stats",
    "fork",           "exit",     "quick_exit",    "cxa_finalize",
    "pthread_create", NULL,
};
static const char *const loading[] = {
    "dlopen", "dlmopen", "dlclose", "dlsym", "dlvsym", "dladdr", "dladdr1", "dl_iterate_phdr", NULL,
};

static gboolean is_among(const TtTargetFrame *frame, const char *const *names) {
    if (!frame->function)
        return FALSE;
    const char *name = frame->function->symbol + strspn(frame->function->symbol, "_");
    return g_strv_contains(names, g_str_has_prefix(name, "libc_") ? name + strlen("libc_") : name);
}

static gboolean is_in_loader(const TtTargetFrame *frame) {
    return frame->module &&
           (frame->module->is_loader || (frame->module->is_libc && is_among(frame, loading)));
}

static gboolean is_in_allocator(const TtTargetFrame *frame) {
    const TtTargetModule *module = frame->module;
    return is_among(frame, allocating) ||
           (module && ((module->is_allocator && !module->is_libc) ||
                       g_hash_table_contains(module->allocating, frame->function)));
}

static gboolean is_in_libc(const TtTargetFrame *frame) {
    return frame->module && frame->module->is_libc;
}

// Under the loader's lock the program's own code, such as a constructor, may wait for anything:
// also for a lock that the chosen thread holds.
static gboolean is_called_by_loader(const TtTargetStack *stack) {
    gboolean in_program = FALSE;
    for (guint i = 0; i < stack->frames->len; i++) {
        const TtTargetFrame *frame = tt_target_frame(stack, i);
        if (in_program && is_in_loader(frame))
            return TRUE;
        in_program |= !is_in_loader(frame) && !is_in_libc(frame) && !is_in_allocator(frame) &&
                      !(frame->module && frame->module->is_runtime);
    }
    return FALSE;
}

// The C library's inner functions have no names to go by. So within it a thread is safe only while
// it waits, or in a function such as memcpy, which the program called and which needs no frame.
static gboolean stands_safely(const TtStoppedThread *thread, const TtTargetStack *stack) {
    const TtTargetFrame *innermost = tt_target_frame(stack, 0);
    if (stack->in_runtime)
        return FALSE;
    for (guint i = 0; i < stack->frames->len; i++) {
        const TtTargetFrame *frame = tt_target_frame(stack, i);
        if (is_in_loader(frame) || is_in_allocator(frame) || (frame->pc_word && is_in_libc(frame)))
            return FALSE;
    }
    return !is_in_libc(innermost) || tt_remote_call_is_waiting(thread) ||
           (!thread->state.in_kernel && innermost->top == innermost->sp + LEAF_FRAME &&
            stack->frames->len > 1 && !is_in_libc(innermost + 1));
}

// Nothing tells the size of a coroutine's or a signal handler's stack. A thread's own ends in its
// thread-local data.
static gboolean has_room(const TtThreadStopper *stopper, const TtStoppedThread *thread) {
    guint64 sp = tt_remote_call_free_stack(thread),
            end = tt_remote_call_thread_pointer(stopper, thread);
    const TtMapping *stack = tt_mappings_find(stopper->mappings, sp);
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    prlimit(stopper->pid, RLIMIT_STACK, NULL, &limit);
    if (stack && g_str_equal(stack->path, "[stack]"))
        return end && stack->end - sp + STACK_NEEDED <= limit.rlim_cur;
    return stack && !*stack->path && sp < end && end < stack->end &&
           sp - stack->start >= STACK_NEEDED;
}

// A stack within a larger one shows by not leading back to where threads begin.
static gboolean is_on_borrowed_stack(const TtTargetStack *stack) {
    for (guint i = 0; i < stack->frames->len; i++) {
        const TtTargetFrame *frame = tt_target_frame(stack, i);
        if (frame->pc_word && frame->sp - frame[-1].sp > STACK_NEEDED)
            return TRUE;
        if (frame->function && g_str_has_suffix(frame->function->symbol, "start_context"))
            return TRUE;
    }
    return FALSE;
}

// A waiting thread loses least by the delay. The first thread comes last, as signals are meant for
// it and would go to another meanwhile.
int tt_safepoint_choose_thread(const TtThreadStopper *stopper, const GArray *stacks) {
    int chosen = -1, best = -1;
    for (guint i = 0; i < stacks->len; i++) {
        const TtTargetStack *stack = &g_array_index(stacks, TtTargetStack, i);
        const TtStoppedThread *thread = tt_stopper_thread(stopper, i);
        if (stack->in_remote_call || is_called_by_loader(stack))
            return -1;
        int merit = 2 * (thread->tid != stopper->pid) + tt_remote_call_is_waiting(thread);
        if (merit > best && stands_safely(thread, stack) && has_room(stopper, thread) &&
            !is_on_borrowed_stack(stack)) {
            chosen = (int)i;
            best = merit;
        }
    }
    return chosen;
}
