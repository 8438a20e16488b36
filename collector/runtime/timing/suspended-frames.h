// Keeps frames that left the shadow stack without returning, in case they are a coroutine's.
//
// They are kept for the whole process, since a coroutine may resume in another thread. Frames that
// were abandoned for good give way to the next ones suspended at their addresses.
#pragma once

#include "collector/runtime/timing/shadow-stack.h"

// Keeps a run of frames that lie on one stack.
void tt_suspended_add(const TtFrame *first, const TtFrame *last);

// What the innermost frame of a run has to be: the one that returns, the one that an inlined call
// shares, or else the caller.
typedef struct {
    uintptr_t sp;
    const TtReturn *leaving;
    uintptr_t shared; // The return address of the machine frame.
    TtExtent code;    // A caller runs this code,
    uintptr_t reach;  // or lies less than this above `sp`.
} TtResumeQuery;

// Puts such a run back on top, if there is one.
bool tt_suspended_resume(TtRuntimeThread *thread, const TtResumeQuery *wanted);

// After a hook of the calling thread was left half way.
void tt_suspended_recover(void);

void tt_suspended_after_fork(void);

// Forgets all frames, whose arcs are about to vanish.
void tt_suspended_clear(void);
