// Makes a thread's pages of slots, which protocol/slot-page.h explains.
#pragma once

#include "collector/protocol/plan.h"
#include "collector/runtime/counters/call-counters.h"

#pragma GCC visibility push(hidden)

// Has the plain sites of modules that are loaded from now on count in pages.
void tt_slot_pages_begin(void);

// For a call through a counter stub. Counts it if that begins a page. Otherwise, if its slot
// belongs in one, it marks the call as one that no counter may take the slot for.
bool tt_slot_pages_count(TtRuntimeThread *thread, TtCountedCall *call, const TtArea *area);

#pragma GCC visibility pop
