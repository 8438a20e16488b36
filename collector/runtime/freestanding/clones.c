// Gives each new thread and each child its own counters, before its first instruction.
//
// A child inherits the GS base, and has no stack frame of ours. So its creator blocks signals,
// points the base at a TtTaskLinks that names both of them, and makes the system call in entries.S.
// Each then finds its own task there. The child of a vfork keeps that of its parent, which waits.
#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/freestanding/entries.h"
#include "collector/runtime/freestanding/lifecycle.h"
#include "collector/runtime/process/system-calls.h"

#include <errno.h>
#include <sched.h>

enum { SYSCALL_SIZE = 2, CLONE3_LEAST_SIZE = 64 };

static uint64_t flags_of(const TtSystemCallFrame *frame) {
    if (frame->number == SYS_clone3) // Libraries probe for it with no arguments.
        return frame->arguments[0] && frame->arguments[1] >= CLONE3_LEAST_SIZE
                   ? *(const uint64_t *)frame->arguments[0]
                   : 0;
    return frame->number == SYS_clone ? (uint64_t)frame->arguments[0] : 0;
}

static void begin_clone(TtSystemCallFrame *frame, TtTask *task, uintptr_t cloning) {
    uint64_t flags = flags_of(frame);
    if (flags & CLONE_VM && flags & CLONE_VFORK)
        return;
    TtClone clone = {frame->resume + SYSCALL_SIZE, flags, tt_block_signals(), NULL};
    clone.child = flags & CLONE_VM ? tt_task_new() : NULL;
    TtTask *heir = clone.child ? clone.child : task;
    task->clone = heir->clone = clone;
    heir->links = (TtTaskLinks){heir, task};
    if ((clone.child || !(flags & CLONE_VM)) && tt_blocks_set_base(&heir->links)) {
        frame->resume = cloning;
        return;
    }
    // There was no memory for its counters, and so would be none for its stack.
    tt_restore_signals(clone.signals);
    frame->number = -ENOMEM;
    frame->resume = clone.resume;
}

void tt_clones_finish(TtSystemCallFrame *frame, TtTask *task) {
    TtClone clone = task->clone;
    frame->resume = clone.resume;
    if (frame->number == 0 && clone.child) {
        tt_task_adopt(task);
        tt_inherit_signals(clone.signals);
        return;
    }
    if (frame->number == 0) {
        tt_lifecycle_follow_fork();
    } else {
        tt_blocks_set_base(task->block);
        if (clone.child && frame->number < 0)
            TT_PUBLISH(clone.child->tid, -1);
        if (clone.child)
            TT_PUBLISH(clone.child->is_held, false);
    }
    tt_restore_signals(clone.signals);
}

static void intercept(TtSystemCallFrame *frame) {
    frame->number = tt_intercept_system_call(frame->number, frame->arguments);
    frame->resume += SYSCALL_SIZE;
}

void tt_system_call_begin(TtSystemCallFrame *frame, TtTask *task, uintptr_t cloning) {
    frame->number = (int32_t)frame->number;
    bool is_on_own_stack = (uintptr_t)frame - (uintptr_t)task->stack < sizeof task->stack;
    if (frame->number == SYS_clone || frame->number == SYS_clone3 || frame->number == SYS_fork)
        begin_clone(frame, task, cloning);
    // The child that musl spawns has 5 kB of stack, and the environment is copied there.
    else if ((frame->number == SYS_execve || frame->number == SYS_execveat) && !is_on_own_stack)
        tt_call_on_stack(frame, intercept, task->stack + sizeof task->stack);
    else
        intercept(frame);
}
