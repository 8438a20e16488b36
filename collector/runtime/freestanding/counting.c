#include "collector/runtime/freestanding/counting.h"

#include "collector/runtime/counters/counter-word.h"
#include "collector/runtime/freestanding/entries.h"
#include "collector/runtime/x86_64/stub-calls.h"

_Static_assert(offsetof(TtChainedCounter, counter) == TT_CHAINED_COUNTER, "offsets.h");

// A caller gets its place in a cache once it has made so many calls.
enum { TRIAL_GRANT = 64 };

enum {
    NOTED_LIBRARY_CALLS = 8, // From each site.
    LIBRARY_FRAMES = 16384,  // Bytes of stack between a library call and a callback.
};

// The counter of a slot stays the same when its module is loaded again.
static TtCallCounter *find_by_slot(const TtSharedThread *shared, uint32_t slot) {
    TtCallCounter *counter = shared->block[slot - 1] >> TT_COUNTER_SHIFT ? shared->counters : NULL;
    while (counter && counter->slot != slot)
        counter = counter->older;
    return counter;
}

// Those at or below `sp` have returned.
static void drop_library_calls(TtTask *task, uintptr_t sp) {
    while (task->library_call_count > 0 &&
           (uintptr_t)task->library_calls[task->library_call_count - 1].sp <= sp)
        task->library_call_count--;
}

static void note_library_call(TtTask *task, const TtCountedCall *call) {
    const uintptr_t *sp = (const uintptr_t *)call->sp;
    drop_library_calls(task, call->sp);
    if (task->library_call_count == TT_LIBRARY_CALLS)
        task->library_call_count--;
    task->library_calls[task->library_call_count++] =
        (TtLibraryCall){sp, *sp, tt_modules_place(call->function)};
}

// Uncounted code calls back during a library call, mostly during one of the first from its site,
// which have come here. One that is still under way has its return address in place.
static TtPlace find_library_caller(TtTask *task, const TtCountedCall *call) {
    TtPlace site = tt_modules_place(call->site);
    if (!(call->flags & TT_COUNTER_LOOKED_UP) || tt_place_module(site) == TT_MODULE_UNKNOWN ||
        tt_modules_has_patched_functions(site) || tt_is_signal_return(call->site))
        return 0;
    drop_library_calls(task, call->sp);
    for (uint32_t i = task->library_call_count; i-- > 0;) {
        const TtLibraryCall *open = &task->library_calls[i];
        // Further away it may be on a coroutine's stack that is gone.
        if ((uintptr_t)open->sp - call->sp < LIBRARY_FRAMES && *open->sp == open->return_address)
            return open->function;
    }
    return 0;
}

static TtCallCounter *add(TtTask *task, const TtCountedCall *call, TtChainedCounter **bucket) {
    TtSharedThread *shared = task->shared;
    uint32_t slot = shared->block == task->block ? call->slot : 0;
    TtCallCounter *earlier = slot ? find_by_slot(shared, slot) : NULL;
    TtChainedCounter *chained = earlier ? NULL : tt_arena_take(&task->arena, sizeof *chained);
    if (!chained)
        return earlier;
    *chained = (TtChainedCounter){*bucket,
                                  {.key = call->key,
                                   .body = call->body,
                                   .slot = slot,
                                   .flags = (uint16_t)call->flags,
                                   .older = shared->counters,
                                   .function = tt_modules_place(call->function),
                                   .site = tt_modules_place(call->site),
                                   .caller = find_library_caller(task, call)}};
    TT_PUBLISH(shared->counters, &chained->counter);
    TT_PUBLISH(*bucket, chained);
    return &chained->counter;
}

static bool count_in(TtTask *task, const TtCountedCall *call) {
    TtChainedCounter **bucket = &task->table[tt_counter_hash(call->key) % TT_TASK_BUCKETS];
    TtChainedCounter *found = *bucket;
    while (found && found->counter.key != call->key)
        found = found->next;
    TtCallCounter *counter = found ? &found->counter : add(task, call, bucket);
    if (!counter)
        return false;
    bool has_block = task->shared->block == task->block;
    bool is_new = !found && call->way;
    bool is_library_call = !(call->flags & TT_COUNTER_IGNORED) &&
                           tt_stub_callee(call->body - TT_AFTER_BODY) & TT_CALLEE_LIBRARY;
    bool is_noted = is_library_call && counter->lately < NOTED_LIBRARY_CALLS;
    if (is_noted)
        note_library_call(task, call);
    if (has_block && call->way && !is_new && !is_noted)
        tt_counter_enter_in_cache(task->block, call, counter);
    // Whichever word comes first gets the grant.
    if (call->slot && !has_block)
        task->block[call->slot - 1] = 0;
    tt_counter_update(&counter->own, 0, 0);
    tt_counter_update(counter->slot && has_block ? &task->block[counter->slot - 1] : &counter->own,
                      1,
                      is_noted ? 0
                      : is_new ? TRIAL_GRANT
                               : TT_LARGEST_GRANT);
    TT_PUBLISH(counter->lately, (uint64_t)tt_counter_total(task->shared, counter));
    return true;
}

// With signals blocked, no handler can fork or jump away in the middle of this.
static void count(const TtCountedCall *call) {
    TtTask *task = tt_task_self();
    uint64_t mask = tt_block_signals();
    bool is_counted = false;
    if (TT_READ(tt_gate.open) && !__atomic_exchange_n(&task->is_counting, true, __ATOMIC_ACQUIRE)) {
        if (!tt_task_grow(task))
            tt_patch_use_blocks(false);
        else if (task->shared)
            is_counted = count_in(task, call);
        TT_PUBLISH(task->is_counting, false);
    }
    if (!is_counted && task->shared)
        task->shared->lost++;
    tt_restore_signals(mask);
}

void tt_count_slowly_by_caller(TtPatchEntry *entry) {
    TtCountedCall call;
    tt_stub_read_caller(entry, &call);
    count(&call);
}

void tt_count_slowly_by_site(TtPatchEntry *entry) {
    TtCountedCall call;
    tt_stub_read_site(entry, &call);
    count(&call);
}

void tt_count_slowly_by_target(TtPatchEntry *entry) {
    TtCountedCall call;
    tt_stub_read_target(entry, &call);
    count(&call);
}

void tt_counting_forget_module(uint32_t module) {
    for (const TtTask *task = tt_tasks_list(); task; task = task->older)
        for (TtCallCounter *counter = task->shared ? TT_READ(task->shared->counters) : NULL;
             counter; counter = counter->older) {
            if (tt_place_module(counter->function) != module &&
                tt_place_module(counter->site) != module)
                continue;
            TT_PUBLISH(counter->key, 0);
            tt_counter_leave_cache(task->shared->block, counter);
        }
}

void tt_patch_fill_routines(TtArea *area) {
    area->by_caller = (uintptr_t)tt_entry_by_caller;
    area->by_site = (uintptr_t)tt_entry_by_site;
    area->by_target = (uintptr_t)tt_entry_by_target;
    area->system_call =
        (uintptr_t)(area->go_code.end ? tt_entry_go_system_call : tt_entry_system_call);
    area->loader_changed = (uintptr_t)tt_entry_loader_changed;
    area->go_by_caller = (uintptr_t)tt_entry_go_by_caller;
    area->go_by_site = (uintptr_t)tt_entry_go_by_site;
    area->go_signal = (uintptr_t)tt_entry_go_signal;
}
