// Remembers the plans of an attached process, so that they can be applied later and undone.
//
// Plans and trampolines outlive a detach, as a thread may still be in one, and serve the next
// attach again.
#pragma once

#include "collector/protocol/plan.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

// From now on plans are only prepared, until tt_journal_set_patched().
void tt_journal_open(void);
bool tt_journal_is_open(void);

// These two run under the loader's lock. A module added while the others are patched is new, so
// it is patched at once.
TtPlanResult tt_journal_add(const TtPlan *plan, long segment, uint32_t module, uintptr_t bias,
                            TtArea **area);
void tt_journal_drop(TtArea *area);

// The rest need all other threads to stand still.

// False while a thread is changing the journal or the loader's list.
bool tt_journal_is_settled(void);

// Whether `pc` is in the trampolines of an earlier attach, which may lead into displaced bytes.
bool tt_journal_is_outdated(uintptr_t pc);

// Applies or undoes all plans. Returns false if some code could not be restored.
bool tt_journal_set_patched(bool patched);

// Where a thread that stood at `pc` before that change has to go on.
uintptr_t tt_journal_move(uintptr_t pc);

#pragma GCC visibility pop
