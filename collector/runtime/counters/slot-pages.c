#include "collector/runtime/counters/slot-pages.h"

#include "collector/runtime/counters/blocks.h"

// The slots below it may have counters already.
static uint32_t first_paged_slot = UINT32_MAX;

void tt_slot_pages_begin(void) {
    if (first_paged_slot == UINT32_MAX)
        first_paged_slot = tt_blocks_slot_count();
}

// With signals blocked, as a handler's calls would be lost if it jumped out of a half-made page.
static bool add_page(TtRuntimeThread *thread, TtSlotPage model, uint32_t called) {
    TtKey key = {TT_KEY_PAGE, (uintptr_t)model.slots, 0};
    if (tt_hash_table_get(thread->records, key))
        return false;
    uint64_t mask = tt_block_signals();
    TtSlotPage *page = tt_arena_take(&thread->arena, sizeof *page);
    bool added = page && tt_hash_table_put(&thread->records, key, (uintptr_t)page);
    if (added) {
        for (uint32_t i = 0; i < model.count; i++)
            model.slots[i] = (TtPageSlot){.countdown = -TT_PAGE_GRANT};
        model.slots[called].countdown++;
        *page = model;
        TT_PUSH(thread->shared->pages, page);
    }
    tt_restore_signals(mask);
    return added;
}

bool tt_slot_pages_count(TtRuntimeThread *thread, TtCountedCall *call, const TtArea *area) {
    uint32_t site = area ? call->slot - 1 - area->first_slot : 0;
    if (!area || area->first_slot < first_paged_slot || site >= area->plain_sites)
        return false;
    call->is_paged = true;
    uint64_t *slot = thread->outer ? NULL : tt_blocks_own_slot(thread, call->slot);
    uint32_t within = site % TT_PAGE_SLOTS, first = site - within, rest = area->plain_sites - first;
    return slot && add_page(thread,
                            (TtSlotPage){NULL, (TtPageSlot *)(slot - within), area->plan, first,
                                         rest < TT_PAGE_SLOTS ? rest : TT_PAGE_SLOTS},
                            within);
}
