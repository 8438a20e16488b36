#include "collector/runtime/counters/call-counters.h"

#include "collector/runtime/base/modules.h"
#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/counters/counter-word.h"
#include "collector/runtime/timing/callers.h"
#include "collector/runtime/timing/pacing.h"
#include "collector/runtime/timing/timers.h"

enum { FIRST_ENTRIES = 256, CALLER_SEARCH = 16, BUSY_GRANT = 64 };

static TtCallCounter *find(const TtCounterTable *table, uintptr_t key) {
    for (uintptr_t at = tt_counter_hash(key); table; at++) {
        TtCallCounter *counter = table->entries[at & table->mask];
        if (!counter || counter->key == key)
            return counter;
    }
    return NULL;
}

static void insert(TtCounterTable *table, TtCallCounter *counter) {
    uintptr_t at = tt_counter_hash(counter->key);
    while (table->entries[at & table->mask])
        at++;
    table->used++;
    TT_PUBLISH(table->entries[at & table->mask], counter);
}

static size_t bytes_for(size_t entries) {
    return sizeof(TtCounterTable) + entries * sizeof(TtCallCounter *);
}

// Sized by the counters that are alive, so loading and unloading modules does not make it grow.
static bool rebuild(TtRuntimeThread *thread) {
    TtCounterTable *table = thread->counters;
    size_t alive = 0, entries = table ? table->mask + 1 : 0;
    for (const TtCallCounter *counter = thread->shared->counters; counter; counter = counter->older)
        alive += TT_READ(counter->key) != 0;
    if (!table || alive > entries / 8) {
        size_t wanted = table ? 4 * entries : FIRST_ENTRIES;
        TtCounterTable *larger = tt_map_working(bytes_for(wanted));
        if (!larger)
            return false;
        tt_prefault(larger, bytes_for(wanted), true);
        larger->mask = wanted - 1;
        TT_PUBLISH(thread->counters, larger);
    }
    // Emptied, not unmapped: a search that a signal handler interrupted may yet go on in it.
    for (size_t i = 0; i < entries; i++)
        table->entries[i] = NULL;
    thread->counters->used = 0;
    for (TtCallCounter *counter = thread->shared->counters; counter; counter = counter->older)
        if (TT_READ(counter->key))
            insert(thread->counters, counter);
    return true;
}

// A counter outlives a module's stay in memory; its key, which is made of addresses, does not.
// `stub` tells apart the copies of one jump, each of which has its own cache.
static TtCallCounter *find_or_add(TtRuntimeThread *thread, const TtCallCounter *model,
                                  uint32_t stub) {
    TtKey key = {model->function | TT_KEY_COUNTER, model->site ^ model->caller << 16,
                 model->caller ^ (uint64_t)stub << 32 ^ model->flags % TT_COUNTER_OUTSIDE};
    TtCallCounter *counter = (TtCallCounter *)tt_hash_table_get(thread->records, key);
    if (counter || !(counter = tt_arena_take(&thread->arena, sizeof *counter)))
        return counter;
    *counter = (TtCallCounter){.slot = model->slot,
                               .flags = model->flags,
                               .older = thread->shared->counters,
                               .function = model->function,
                               .site = model->site,
                               .caller = model->caller};
    TT_PUBLISH(thread->shared->counters, counter);
    return tt_hash_table_put(&thread->records, key, (uintptr_t)counter) ? counter : NULL;
}

// The function that is taken to have made a call from code that is not counted: the innermost open
// call, or 0 if there is none. Once calls go untimed, that is known only where it is a library
// call, or a function with hooks, or has just jumped here; otherwise this gives `unknown`.
static TtPlace find_caller(const TtRuntimeThread *thread, const TtCountedCall *call,
                           TtPlace unknown) {
    bool is_tail = call->flags & TT_COUNTER_TAIL;
    if (!is_tail && tt_callers_is_kernel(call->site))
        return 0;
    const TtFrame *frame =
        tt_callers_near(thread, call->sp + (is_tail ? 0 : sizeof call->sp), CALLER_SEARCH);
    frame = frame ? frame : thread->top;
    while (frame > thread->base && (frame->arc->flags & TT_ARC_REGION))
        frame--;
    bool is_certain = is_tail
                          ? frame->sp == call->sp
                          : !tt_pacing_has_gaps() || !(frame->arc->flags & TT_ARC_PATCHED) ||
                                (frame->arc->is_library_call &&
                                 !tt_modules_has_patched_functions(tt_modules_place(call->site)));
    return is_certain ? frame->arc->to->function : unknown;
}

static __attribute__((noinline)) TtCallCounter *add(TtRuntimeThread *thread,
                                                    const TtCountedCall *call) {
    int64_t start = tt_clock_wall();
    TtCallCounter model = {
        .slot = thread->outer || call->is_paged ? 0 : call->slot,
        .flags = (uint16_t)call->flags,
        .function = tt_modules_place(call->function),
        .site = tt_modules_place(call->site),
    };
    if (call->flags & TT_COUNTER_LOOKED_UP) {
        model.caller = find_caller(thread, call, 0);
        if (tt_runtime.header->has_filters || (call->flags & TT_COUNTER_TAIL) ||
            !tt_modules_has_patched_functions(model.site))
            model.flags |= TT_COUNTER_OUTSIDE;
    }
    TtCallCounter *counter = find_or_add(
        thread, &model, call->flags & TT_COUNTER_LOOKED_UP ? 0 : call->slot + call->way);
    const TtCounterTable *table = thread->counters;
    if (counter && ((table && table->used < table->mask / 4) || rebuild(thread))) {
        counter->body = call->body;
        TT_PUBLISH(counter->key, call->key);
        insert(thread->counters, counter);
    }
    tt_timing_exclude(thread, tt_clock_wall() - start);
    return counter;
}

// The look-up cannot tell two callers apart that come through the same uncounted code, so from
// then on the runtime does, at each call.
static TtCallCounter *for_caller(TtRuntimeThread *thread, TtCallCounter *counter,
                                 const TtCountedCall *call) {
    TtCallCounter model = *counter;
    model.caller =
        find_caller(thread, call, counter->flags & TT_COUNTER_SLOW ? 0 : counter->caller);
    if (model.caller == counter->caller)
        return counter;
    counter->flags |= TT_COUNTER_SLOW;
    model.flags = counter->flags & ~TT_COUNTER_CACHED;
    model.slot = 0;
    return find_or_add(thread, &model, 0);
}

// The words that sent the call here would overflow if they were left as they are.
static void clear_countdowns(const TtRuntimeThread *outermost, const TtCountedCall *call) {
    TtCallCounter *counter = find(outermost->counters, call->key);
    uint64_t *slot =
        tt_blocks_own_slot(outermost, counter && counter->slot ? counter->slot : call->slot);
    if (slot)
        tt_counter_update(slot, 0, 0);
    if (counter)
        tt_counter_update(&counter->own, 0, 0);
}

bool tt_counters_count_granted(const TtCountedCall *call) {
    const TtRuntimeThread *outermost = tt_local.thread;
    if (!TT_READ(tt_gate.open) || !tt_thread_has_records(outermost))
        return false;
    clear_countdowns(outermost, call);
    for (const TtRuntimeThread *level = outermost->nested; level; level = level->nested) {
        TtCallCounter *counter = find(level->counters, call->key);
        for (uint64_t word; counter && tt_counter_countdown(word = TT_READ(counter->own)) < 0;)
            if (tt_swap_in_thread(&counter->own, word,
                                  (word & ~(uint64_t)UINT32_MAX) | (uint32_t)(word + 1)))
                return true;
    }
    return false;
}

TtCallCounter *tt_counters_count(TtRuntimeThread *thread, const TtCountedCall *call) {
    TtCallCounter *found = find(thread->counters, call->key), *counter = found;
    if (!found)
        counter = add(thread, call);
    else if (found->flags & TT_COUNTER_OUTSIDE)
        counter = for_caller(thread, found, call);
    if (counter) {
        tt_counter_update(&counter->own, 1, 0);
        TT_PUBLISH(counter->lately, (uint64_t)tt_counter_total(thread->shared, counter));
    }
    return counter;
}

// A caller keeps its place in a cache for good, so only one that has proved busy gets one.
static void enter_in_cache(TtRuntimeThread *thread, const TtCountedCall *call,
                           TtCallCounter *counter, uint32_t calls) {
    if (call->way && !thread->outer && (counter->slot || calls >= BUSY_GRANT) &&
        tt_blocks_own_slot(thread, call->way + 1 + (call->first_way != 0)))
        tt_counter_enter_in_cache(thread->shared->block, call, counter);
}

void tt_counters_grant(TtRuntimeThread *thread, const TtCountedCall *call, TtCallCounter *counter,
                       uint32_t calls) {
    if (counter->flags & TT_COUNTER_SLOW) {
        counter->granted = calls;
    } else if (calls) {
        enter_in_cache(thread, call, counter, calls);
        uint64_t *slot = tt_blocks_own_slot(thread, counter->slot);
        tt_counter_update(slot ? slot : &counter->own, 0, calls);
    }
}

void tt_counters_visit(void (*visit)(TtCallCounter *counter, int64_t calls, void *data),
                       void *data) {
    for (const TtRuntimeThread *thread = TT_READ(tt_runtime.threads); thread;
         thread = thread->older) {
        const TtSharedThread *shared = thread->shared;
        for (TtCallCounter *counter = __atomic_load_n(&shared->counters, __ATOMIC_ACQUIRE); counter;
             counter = counter->older)
            visit(counter, tt_counter_total(shared, counter), data);
    }
}

static void note_pause(TtCallCounter *counter, int64_t calls, void *paused) {
    __atomic_add_fetch(&counter->paused, *(bool *)paused ? -calls : calls, __ATOMIC_RELAXED);
}

void tt_counters_set_paused(bool paused) {
    if (!__sync_bool_compare_and_swap(&tt_runtime.process->counters_paused, !paused, paused))
        return;
    tt_counters_visit(note_pause, &paused);
    for (const TtRuntimeThread *thread = TT_READ(tt_runtime.threads); thread;
         thread = thread->older)
        for (const TtSlotPage *page = __atomic_load_n(&thread->shared->pages, __ATOMIC_ACQUIRE);
             page; page = page->older)
            tt_page_slots_set_paused(page->slots, page->count, paused);
}

void tt_counters_forget_module(uint32_t module) {
    for (const TtRuntimeThread *thread = TT_READ(tt_runtime.threads); thread;
         thread = thread->older)
        for (TtCallCounter *counter = __atomic_load_n(&thread->shared->counters, __ATOMIC_ACQUIRE);
             counter; counter = counter->older) {
            if (tt_place_module(counter->function) != module &&
                tt_place_module(counter->site) != module)
                continue;
            TT_PUBLISH(counter->key, 0);
            tt_counter_leave_cache(thread->shared->block, counter);
        }
}
