#include "collector/runtime/process/forks.h"

#include "collector/protocol/plan.h"
#include "collector/runtime/base/interpose.h"
#include "collector/runtime/timing/callers.h"
#include "collector/runtime/timing/thread-end.h"

#include <sched.h>
#include <stdarg.h>
#include <sys/mman.h>

static bool is_in_handler(const TtRuntimeThread *thread) {
    if (!thread->is_free || (thread->nested && thread->nested->top != thread->nested->base))
        return true;
    for (const TtFrame *frame = thread->top; frame > thread->base; frame--)
        if (tt_callers_is_kernel(frame->arc->return_address))
            return true;
    return false;
}

static bool make_private(TtHeader *header) {
    size_t size = header->size;
    char *copy = tt_map(size);
    if (!copy)
        return false;
    __builtin_memcpy(copy, header, sizeof *header);
    for (size_t index = 0; index < header->chunk_count; index++)
        if (header->chunks[index].serial == tt_runtime.serial)
            __builtin_memcpy(copy + index * TT_CHUNK_SIZE, (char *)header + index * TT_CHUNK_SIZE,
                             TT_CHUNK_SIZE);
    if (TT_SYSCALL(SYS_mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, header) >= 0)
        return true;
    TT_SYSCALL(SYS_munmap, copy, size);
    return false;
}

void tt_forks_shelter_hook(void) {
    TtRuntimeThread *thread = tt_local.thread;
    if (!tt_thread_has_records(thread) || !is_in_handler(thread))
        return;
    TtRuntimeThread *heir = tt_map(sizeof *heir);
    TtHeader *moved = heir ? tt_attach_segment(tt_runtime.header->segment, 0) : NULL;
    if (!moved || !make_private(tt_runtime.header)) {
        TT_SYSCALL(SYS_shmdt, moved);
        return;
    }
    TT_SYSCALL(SYS_madvise, moved, moved->size, MADV_DONTDUMP);
    tt_runtime.header = moved;
    // The parent has gone on: it has used the room that this thread still takes to be empty, and
    // its state may be no link, which the hook may be just about to follow.
    for (TtRuntimeThread *level = thread; level; level = level->nested) {
        level->arena = (TtArena){0};
        level->shared->state = (uintptr_t)level->top->arc + TT_STATE_IDLE;
    }
    // A hook that has yet to take the thread may hold half of `tt_local`, and has to start afresh.
    thread->is_free = 0;
    // One that has keeps its thread as it is, so a twin is disowned in its place.
    *heir = *thread;
    heir->older = NULL;
    tt_runtime.threads = tt_local.thread = heir;
}

TT_EXPORT int clone(int (*fn)(void *), void *child_stack, int flags, void *arg, ...) {
    va_list rest;
    va_start(rest, arg);
    pid_t *parent_tid = va_arg(rest, pid_t *);
    void *storage = va_arg(rest, void *);
    pid_t *child_tid = va_arg(rest, pid_t *);
    va_end(rest);
    if (tt_clone_shares_storage(flags))
        tt_thread_end_withdraw();
    return TT_NEXT(clone, CLONE)(fn, child_stack, flags, arg, parent_tid, storage, child_tid);
}
