// Finds and makes a thread's counters: one for each patched function and each place that calls it.
#pragma once

#include "collector/runtime/timing/threads.h"

#pragma GCC visibility push(hidden)

// Finds counters by their keys; x86_64/counting.S searches it too. An entry may be stale, so a
// search compares the counter's own key.
struct TtCounterTable {
    uintptr_t mask, used;
    TtCallCounter *entries[];
};

enum { TT_COUNTER_HASH_FACTOR = 0x61C88647, TT_COUNTER_HASH_SHIFT = 32 };

TT_INLINE uintptr_t tt_counter_hash(uintptr_t key) {
    return key * TT_COUNTER_HASH_FACTOR >> TT_COUNTER_HASH_SHIFT;
}

// A call that has come to the runtime.
typedef struct {
    uintptr_t key;
    uintptr_t function; // Its entry or GOT slot. With TT_COUNTER_IGNORED, the target of the jump.
    uintptr_t site;     // The end of the call or the jump.
    uintptr_t body;
    uintptr_t branch;     // Of its stub or cache, for tt_patch_move_branch(); or 0.
    uintptr_t sp;         // The address of its return address.
    uint32_t slot, flags; // As in TtCallCounter.
    uint32_t way;         // The first slot of its way in a cache, likewise,
    uintptr_t way_key;    // and what that has to hold.
    uint32_t first_way;   // For a jump, the same of the way that all its targets try first; or 0.
    uintptr_t first_key;
    bool is_paged; // Its slot is no counter's; see slot-pages.h.
} TtCountedCall;

// Gives the counter its place in the call's cache, if that is free. It keeps the place for good,
// but the key is written each time, as another thread may have had this counter before.
TT_INLINE void tt_counter_enter_in_cache(uint64_t *block, const TtCountedCall *call,
                                         TtCallCounter *counter) {
    bool is_first = call->first_way && (counter->slot ? counter->slot == call->first_way + 1
                                                      : !block[call->first_way]);
    uint32_t way = is_first ? call->first_way : call->way;
    if (counter->slot ? counter->slot != way + 1 : block[way] != 0)
        return;
    counter->flags |= TT_COUNTER_CACHED;
    counter->slot = way + 1;
    if (call->first_way)
        block[way + 1] = call->body;
    TT_PUBLISH(block[way - 1], is_first ? call->first_key : call->way_key);
}

// The key is no address at all, so that not even a jump through a null pointer finds it.
TT_INLINE void tt_counter_leave_cache(uint64_t *block, const TtCallCounter *counter) {
    if (counter->flags & TT_COUNTER_CACHED)
        block[counter->slot - 2] = 1ULL << 63;
}

// Comes first, before the thread is acquired. A signal handler that interrupted the runtime has
// counters of its own, which no stub finds. This counts the call if one of those has a grant.
bool tt_counters_count_granted(const TtCountedCall *call);

// Counts the call. NULL when there is no memory for its counter.
TtCallCounter *tt_counters_count(TtRuntimeThread *thread, const TtCountedCall *call);

// Lets the next `calls` calls, at most TT_LARGEST_GRANT, be counted without a timer.
void tt_counters_grant(TtRuntimeThread *thread, const TtCountedCall *call, TtCallCounter *counter,
                       uint32_t calls);

// Whether this call is one of those, and came to the runtime only because of TT_COUNTER_SLOW.
TT_INLINE bool tt_counters_use_grant(TtCallCounter *counter) {
    return counter->granted && counter->granted--;
}

// A counter cannot be stopped, so the calls of a pause are noted, for the host to take off.
void tt_counters_set_paused(bool paused);

// Makes every thread look up anew the calls into and out of a module that was unloaded.
void tt_counters_forget_module(uint32_t module);

// Calls `visit` for each counter of the process, with its calls. Pages of slots have none.
void tt_counters_visit(void (*visit)(TtCallCounter *counter, int64_t calls, void *data),
                       void *data);

#pragma GCC visibility pop
