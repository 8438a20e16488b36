// Keeps frames that left the shadow stack without returning, in case they are a coroutine's.
//
// They are kept for the whole process, since a coroutine may resume in another thread. Frames that
// were abandoned for good give way to the next ones parked at their addresses.
#pragma once

#include "collector/runtime/stack.h"

void tt_parking_add(const TtFrame *first, const TtFrame *last);

// Put a parked run of frames back on top, if its innermost is the one calling or returning.
bool tt_parking_resume_caller(TtThread *thread, uintptr_t sp);
bool tt_parking_resume_return(TtThread *thread, const TtReturn *leaving);

void tt_parking_after_fork(void);

// Forgets all frames, whose arcs are about to vanish.
void tt_parking_clear(void);
