// Writes the trampolines and the counter stubs, which protocol/stubs.h draws.
//
// Where every call is timed there are no stubs, and a trampoline is:
//
//              .quad   function
//     entry:   call    *slot(%rip)         TtArea.open, enter, count or withdraw
//              jmp     *-16(%rsp)          to `resume`, or to a return stub that calls it
//     resume:  mov     -96(%rsp), %r11
//              the displaced instructions
//              jmp     the rest of the function
//
// After TtArea.open the displaced instructions come at once, and "jmp *exit(%rip)" stands for each
// of the function's returns.
#pragma once

#include "collector/host/patch/x86_64/copies.h"

// These append trampolines: for the library calls, and for one function.
void tt_emit_imports(TtEmitter *emitter);
void tt_emit_function(TtEmitter *emitter, TtCodeRange *range);

// Appends the stubs of either kind of call site, once the trampolines of their callees are there.
void tt_emit_site_stubs(TtEmitter *emitter, gboolean of_library_calls);

// They have the module's first slots.
guint32 tt_count_plain_sites(const TtCodeMap *map);
