// Finds the frames in a sample's copy of a stack.
//
// Where code has neither unwind tables nor a frame pointer, it searches the stack for the return
// address of a call that leads to the function. It does the same where a waiting thread's frame
// depends on the frame pointer, which the kernel does not tell.
//
// Frames beyond the copy are read a few milliseconds later (stack-pages.h), and kept if each one's
// call leads to the next.
#pragma once

#include "collector/host/sample/sampler-types.h"
#include "collector/host/sample/stacks/call-links.h"
#include "collector/host/sample/stacks/stack-pages.h"

// What walks share. All of it is borrowed.
typedef struct {
    TtSymbolizer *symbolizer;
    TtCallLinks *links;
    TtStackPages *pages;
    const TtSamplerHost *host;
} TtStackWalker;

typedef struct {
    TtStackFrame frame;
    gboolean is_call; // Its point is the call that led to the frame before it.
} TtWalkedFrame;

typedef struct {
    GArray *frames;       // TtWalkedFrame, innermost first.
    gboolean whole;       // The outermost frame was reached.
    gboolean is_overhead; // The thread was in a stub or on its way to a hook.
    guint64 top;          // The stack pointer of the last frame.
} TtWalkedStack;

// Replaces what `stack` holds. `time` is in microseconds.
void tt_stack_walk(const TtStackWalker *walker, TtAddressSpace *space, GPid tid, gint64 time,
                   const TtThreadState *state, TtWalkedStack *stack);
