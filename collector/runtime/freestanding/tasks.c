#include "collector/runtime/freestanding/tasks.h"

#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/counters/counter-word.h"
#include "collector/runtime/ipc/rpc-client.h"

#include <errno.h>

_Static_assert(offsetof(TtTask, table) == TT_TASK_TABLE, "offsets.h");
_Static_assert(offsetof(TtTask, levels) == TT_TASK_FIRST_LEVEL, "offsets.h");
_Static_assert(sizeof(TtTask) == TT_TASK_STACK_TOP, "offsets.h");

enum {
    // Threads beyond this many take over the records of ended ones.
    DISTINCT_THREADS = 64,
    // So many are asked after for each new one, in turn.
    PROBES = 16,
    SLOTS_PER_CHUNK = TT_CHUNK_SIZE / sizeof(uint64_t),
};

static TtTask *tasks, *next_probed;
static uint32_t task_count;

TtTask *tt_tasks_list(void) {
    return __atomic_load_n(&tasks, __ATOMIC_ACQUIRE);
}

void tt_tasks_forget(void) {
    tasks = next_probed = NULL;
    task_count = 0;
}

// Without a block in the shared memory, the thread's counters take all of its calls themselves.
static bool make_room(TtTask *task) {
    uint32_t count = tt_blocks_slot_count();
    if (task->block_slots >= count)
        return true;
    TtSharedThread *shared = task->shared;
    uint32_t chunks = count / SLOTS_PER_CHUNK + 1;
    bool was_shared = shared && shared->block == task->block;
    uint64_t *block = was_shared ? tt_chunks_take_run(chunks) : NULL;
    if (block) {
        for (const TtCallCounter *counter = shared->counters; counter; counter = counter->older)
            if (counter->slot)
                tt_counter_copy_slots(counter, block, shared->block);
        TT_PUBLISH(shared->block, block);
        TT_PUBLISH(shared->block_slots, chunks * SLOTS_PER_CHUNK);
    } else if (!(block = tt_map_working((size_t)chunks * TT_CHUNK_SIZE))) {
        return false;
    }
    *(TtTaskLinks *)block = (TtTaskLinks){task, task};
    task->block = block;
    task->block_slots = chunks * SLOTS_PER_CHUNK;
    return true;
}

bool tt_task_grow(TtTask *task) {
    return task->block_slots >= tt_blocks_slot_count() ||
           (make_room(task) && tt_blocks_set_base(task->block));
}

// The host expects the root of a tree of paths, and an arc that leads there.
static TtSharedThread *share(TtArena *arena) {
    TtSharedThread *shared = tt_arena_take(arena, sizeof *shared);
    if (!shared) {
        __atomic_add_fetch(&tt_runtime.header->lost_threads, 1, __ATOMIC_RELAXED);
        return NULL;
    }
    shared->owner = shared->contexts = tt_arena_take(arena, sizeof(TtContext));
    shared->arcs = tt_arena_take(arena, sizeof(TtArc));
    shared->arcs->to = shared->contexts;
    TT_PUSH(tt_runtime.process->threads, shared);
    return shared;
}

static bool take_over(TtTask *task) {
    int32_t tid = __atomic_load_n(&task->tid, __ATOMIC_ACQUIRE);
    return tid && !TT_READ(task->is_held) &&
           (tid < 0 || TT_SYSCALL(SYS_tgkill, tt_runtime.pid, tid, 0) == -ESRCH) &&
           __sync_bool_compare_and_swap(&task->tid, tid, 0);
}

static TtTask *find_ended(void) {
    for (int probes = 0; probes < PROBES && TT_READ(task_count) >= DISTINCT_THREADS; probes++) {
        TtTask *task = TT_READ(next_probed);
        task = task ? task : tt_tasks_list();
        TT_PUBLISH(next_probed, task->older);
        if (take_over(task))
            return task;
    }
    return NULL;
}

TtTask *tt_task_new(void) {
    TtTask *task = find_ended();
    if (!task && (task = tt_map_working(sizeof *task))) {
        task->shared = share(&task->arena);
        TT_PUSH(tasks, task);
        __atomic_add_fetch(&task_count, 1, __ATOMIC_RELEASE);
    }
    if (!task || !make_room(task))
        return NULL;
    task->is_held = true;
    task->library_call_count = 0;
    return task;
}

bool tt_task_adopt(TtTask *task) {
    int32_t tid = (int32_t)TT_SYSCALL(SYS_gettid);
    bool adopted = tt_blocks_set_base(task->block);
    if (task->shared) {
        TtRpcRequest question = {.kind = TT_REQUEST_THREAD, .value = tid, .answer = tid};
        if (tt_runtime.foreign)
            tt_rpc_ask(&question);
        task->shared->count++;
        TT_PUBLISH(task->shared->tid, (int32_t)question.answer);
    }
    // A task that only shares this one's memory cannot be asked after by its id.
    if (TT_SYSCALL(SYS_getpid) == tt_runtime.pid)
        TT_PUBLISH(task->tid, tid);
    return adopted;
}
