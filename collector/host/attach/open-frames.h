// Works out which of a stopped thread's frames are calls that the recording would have seen begin.
#pragma once

#include "collector/host/attach/target-stack.h"
#include "collector/protocol/attachment.h"

// The addresses of the functions and GOT slots whose calls `plan` times. It may be NULL.
GHashTable *tt_open_frames_list_timed(const TtPlan *plan);

// Fills in the slot's frames.
void tt_open_frames_find(const TtTargetStack *stack, TtThreadSlot *slot);

// Whether the frame has yet to run its function's first instruction. Such a call is not open: it
// is about to be counted.
gboolean tt_open_frames_is_at_entry(const TtTargetFrame *frame);
