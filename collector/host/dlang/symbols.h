// Recognises D programs that were built for the D runtime's profiler, and names their functions.
#pragma once

#include "data/symbols/elf.h"

// Whether the profiler runs in the program beyond the reach of Ticktree's runtime, as where the D
// runtime is linked in, so that the program writes a trace.log of its own.
gboolean tt_dlang_writes_log(TtElf *program);

// Whether DMD built it with -profile, which puts each function's name in the middle of its code.
gboolean tt_dlang_has_names_in_code(TtElf *module);

// Where a module that writes a log has the profiler's entry hook, without which the profiler does
// nothing. 0 if that is unknown, or if the module has names in its code.
guint64 tt_dlang_linked_hook(TtElf *module);

// Whether it calls hooks in a shared D runtime, which Ticktree's runtime takes over.
gboolean tt_dlang_imports_hooks(TtElf *module);

// Those hooks know a function by the address of its name. This is that name, or NULL. For a
// stripped function it is the name that the function gives to a linked-in hook.
const char *tt_dlang_symbol_at(TtElf *module, guint64 address);

// Finds or adds the function of that name, which may exist only inlined.
TtId tt_dlang_add_function(TtElf *module, TtBuilder *builder, const char *symbol);
