// A module's unwind tables: .eh_frame, and .debug_frame for the code that has only that, as Go's.
#pragma once

#include "data/symbols/elf.h"

#include <elfutils/libdw.h>

// Zero it to begin with. The tables are read when first needed.
typedef struct {
    Dwarf_CFI *runtime;
    Dwarf *debug;
    gboolean runtime_read, debug_read;
} TtUnwindTables;

// The frame at `address`, to be freed, or NULL. `elf` must be the same each time and outlive them.
Dwarf_Frame *tt_unwind_tables_find(TtUnwindTables *tables, TtElf *elf, guint64 address);
void tt_unwind_tables_clear(TtUnwindTables *tables);
