// Places the freestanding runtime in a process that ptrace has stopped; see
// protocol/freestanding.h.
#pragma once

#include "collector/host/ptrace/thread-stopper.h"
#include "data/symbols/elf.h"

// The runtime's file.
TtElf *tt_freestanding_open(GError **error);

// Copies it into the process. Returns its load bias, or 0.
guint64 tt_freestanding_place(TtElf *runtime, TtThreadStopper *stopper, GError **error);

// The load bias of a copy that the process has already, or 0.
guint64 tt_freestanding_find(TtElf *runtime, const TtThreadStopper *stopper);

// Where a symbol of the runtime is, with that bias.
guint64 tt_freestanding_symbol(TtElf *runtime, guint64 bias, const char *name);
