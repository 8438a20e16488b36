// Changes and reads the words of a counter, which protocol/counter.h explains.
#pragma once

#include "collector/protocol/counter.h"
#include "collector/runtime/base/state.h"

// Sets the countdown to `-grant` and adds `calls`, unless a signal handler has left a grant there.
TT_INLINE void tt_counter_update(uint64_t *word, uint64_t calls, uint32_t grant) {
    uint64_t old, new;
    do {
        old = TT_READ(*word);
        new = tt_counter_countdown(old) < 0
                  ? old + (calls << TT_COUNTER_SHIFT)
                  : ((old >> TT_COUNTER_SHIFT) + calls + grant) << TT_COUNTER_SHIFT | -grant;
    } while (TT_UNLIKELY(!tt_swap_in_thread(word, old, new)));
}

// Takes back what is left of a grant.
TT_INLINE void tt_counter_revoke(uint64_t *word) {
    for (uint64_t old; tt_counter_countdown(old = TT_READ(*word)) < 0;)
        tt_swap_in_thread(word, old, ((old >> TT_COUNTER_SHIFT) + old) << TT_COUNTER_SHIFT);
}

TT_INLINE int64_t tt_counter_total(const TtSharedThread *shared, const TtCallCounter *counter) {
    bool has_slot = counter->slot && counter->slot <= TT_READ(shared->block_slots);
    return tt_counter_calls(TT_READ(counter->lately), TT_READ(counter->own),
                            has_slot ? TT_READ(TT_READ(shared->block)[counter->slot - 1]) : 0);
}

// For a new block. The thread may be between finding a jump's key and loading where it leads.
TT_INLINE void tt_counter_copy_slots(const TtCallCounter *counter, uint64_t *to,
                                     const uint64_t *from) {
    to[counter->slot - 1] = from[counter->slot - 1];
    if ((counter->flags & (TT_COUNTER_CACHED | TT_COUNTER_LOOKED_UP)) == TT_COUNTER_CACHED)
        to[counter->slot] = from[counter->slot];
}
