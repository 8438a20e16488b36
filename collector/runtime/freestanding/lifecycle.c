#include "collector/runtime/freestanding/lifecycle.h"

#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/freestanding/loaded.h"
#include "collector/runtime/freestanding/tasks.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/process/introduction.h"

#include <sys/mman.h>

TtRuntime tt_runtime;
TtGate tt_gate;
TtPlacement ticktree_placement;

static void prepare_process(bool is_forked) {
    tt_runtime.process->runtime = ticktree_placement.start;
    tt_runtime.process->runtime_size = ticktree_placement.size;
    tt_patch_begin_process(is_forked);
    tt_blocks_begin_process(is_forked);
    tt_tasks_forget();
}

static bool begin_process(void) {
    tt_note_pid();
    tt_gate.open = tt_introduction_make(prepare_process) ? TT_GATE_OPEN : 0;
    return tt_gate.open;
}

static bool begin_thread(void) {
    TtTask *task = tt_task_new();
    if (task)
        task->is_held = false;
    return task && tt_task_adopt(task);
}

bool tt_lifecycle_join(long segment) {
    tt_runtime.foreign = ticktree_placement.is_foreign;
    if (!(tt_runtime.header = tt_introduction_map(segment, 0)))
        return false;
    TT_SYSCALL(SYS_madvise, &tt_gate, sizeof tt_gate, MADV_WIPEONFORK);
    tt_runtime.may_write_gs = ticktree_placement.capabilities & TT_HAS_GS_WRITES;
    TT_PUBLISH(tt_runtime.header->has_untimed_calls, 1);
    tt_loaded_prepare();
    if (tt_blocks_slot_count() == 0)
        tt_blocks_reserve(-1, 0, TT_LINK_SLOTS);
    if (!begin_process())
        tt_lifecycle_leave();
    return tt_gate.open;
}

void tt_lifecycle_follow_fork(void) {
    if (!begin_process() || !begin_thread())
        tt_lifecycle_leave();
}

void tt_lifecycle_leave(void) {
    TtHeader *header = tt_runtime.header;
    tt_gate.open = 0;
    tt_runtime.header = NULL;
    tt_runtime.process = NULL;
    tt_runtime.serial = 0;
    if (header && tt_patch_use_blocks(false))
        TT_SYSCALL(SYS_shmdt, header);
}

// The program has no other thread yet, and stands at its first instruction.
TT_EXPORT void ticktree_freestanding_start(long segment);

void ticktree_freestanding_start(long segment) {
    if (!tt_lifecycle_join(segment))
        return;
    if (!begin_thread() || !tt_patch_use_blocks(true)) {
        tt_lifecycle_leave();
        return;
    }
    tt_loaded_begin();
    if (!tt_task_grow(tt_task_self()))
        tt_patch_use_blocks(false);
}
