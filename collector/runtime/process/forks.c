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
    // The copy is newer than the fork. The parent may have used the rest of each arena, and been
    // inside a hook, where `state` is a stack pointer. The interrupted hook may be about to read
    // `state` as the address of an arc, so it has to be one.
    for (TtRuntimeThread *level = thread; level; level = level->nested) {
        level->arena = (TtArena){0};
        level->shared->state = (uintptr_t)level->top->arc + TT_STATE_IDLE;
    }
    // If the interrupted hook has yet to take the thread, it may have read only half of `tt_local`.
    // Marking the thread as busy sends it to the slow path, which reads all of it again.
    thread->is_free = 0;
    // If it has taken the thread, that must not change under it. So the child goes on with a copy.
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
