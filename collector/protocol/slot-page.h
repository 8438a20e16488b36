// A page of a thread's slots that count by themselves, without a TtCallCounter for each.
//
// A compiler passes tens of thousands of call sites once or twice, and to meet the runtime at each
// would cost more than its work. So where a process has no use for timers, the first call at a
// plain site (see plan.h) grants all the slots around it at once, and the host tells from the plan
// whose they are.
//
// The low half of such a slot counts up from -TT_PAGE_GRANT. Calls beyond that go to an ordinary
// counter. The high half is as `paused` in TtCallCounter.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TT_PAGE_SLOTS = 512, TT_PAGE_GRANT = 1 << 30 };

typedef struct {
    int32_t countdown, paused;
} __attribute__((may_alias, aligned(8))) TtPageSlot;

typedef struct TtSlotPage {
    struct TtSlotPage *older;
    TtPageSlot *slots; // In the block that the thread had at the time.
    int64_t plan;      // The segment that it came in.
    uint32_t first;    // Of the plan's plain sites; a multiple of TT_PAGE_SLOTS.
    uint32_t count;
} TtSlotPage;

// Those in pauses included.
static inline int32_t tt_page_slot_calls(TtPageSlot slot) {
    return slot.countdown < 0 ? TT_PAGE_GRANT + slot.countdown : TT_PAGE_GRANT;
}

// Leaves out the calls from now on, or takes them in again.
static inline void tt_page_slots_set_paused(TtPageSlot *slots, uint32_t count, bool paused) {
    for (TtPageSlot *slot = slots; slot < slots + count; slot++) {
        int32_t calls = tt_page_slot_calls(
            (TtPageSlot){.countdown = __atomic_load_n(&slot->countdown, __ATOMIC_RELAXED)});
        if (calls > 0)
            __atomic_add_fetch(&slot->paused, paused ? -calls : calls, __ATOMIC_RELAXED);
    }
}
