// Chooses how much of a function's beginning its stubs run from a copy: its "trace".
//
// A stub ends in a jump back to the function, and a taken jump costs more than the counter does. So
// the copy goes on past the displaced instructions, through the first conditional branches. A call
// that returns there, or takes one of those branches, has needed no jump of the stub's own.
//
//     stub:  incl %gs:slot             f:  jmp  trampoline      (over the first two)
//            mov  (%rdi), %eax
//            test %eax, %eax
//            je   f + 64                   je   f + 64
//            inc  %eax                     inc  %eax
//            ret                           ret
#pragma once

#include "collector/host/patch/code-map.h"

// The trace of a function whose displaced instructions begin at `body`.
TtTrace tt_trace_choose(const TtCodeMap *map, const TtCodeRange *range, guint64 body);
