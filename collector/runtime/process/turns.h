// How stopped threads take turns while one of them changes the code; see protocol/attachment.h.
#pragma once

#include "collector/protocol/attachment.h"
#include "collector/runtime/base/system.h"

#include <stdbool.h>

TT_EXPORT extern TtAttachment ticktree_attachment;

#pragma GCC visibility push(hidden)

// The remote call TtAttachment.reserve.
long tt_turns_reserve(uint64_t count);

TtThreadSlot *tt_turns_slot(uint64_t index);

// Whether the runtime is free to join a recording; otherwise why not.
TtOutcome tt_turns_may_join(void);

// For the leader, which has `carry_out` run unless a follower has called that off.
TtOutcome tt_turns_lead(TtOutcome (*carry_out)(TtAttachAction order, uint64_t count),
                        TtAttachAction order, uint64_t count);

// For a follower. Waits for the leader, and returns whether it has changed the code.
bool tt_turns_follow(void);

// Whether the code can be changed now, with the threads of the first `count` slots where they are.
bool tt_turns_may_change(bool patching, uint64_t count);

// Applies or undoes all plans, and moves those threads. False if some code could not be restored.
bool tt_turns_change(bool patching, uint64_t count);

#pragma GCC visibility pop
