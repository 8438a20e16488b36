// Go's own table of functions, which stripping leaves in place. It is read as of Go 1.18.
#pragma once

#include "data/symbols/elf.h"

// Appends a TtElfFunction for each function of the table, in order of address.
void tt_elf_list_go(TtElf *elf, GArray *functions);

// How far the function at `address` has lowered the stack pointer by then.
gboolean tt_elf_go_frame_size(TtElf *elf, guint64 address, guint32 *size);

typedef struct {
    guint64 start, end;
    const char *name;
    gint32 arguments; // Bytes of them on the stack; negative if that is unknown.
    gboolean is_assembly;
    gboolean switches_stacks; // Or is the outermost frame of one.
} TtGoFunction;

// The Go function around `address`. FALSE for C code, and if the table cannot be read.
gboolean tt_elf_go_function(TtElf *elf, guint64 address, TtGoFunction *function);

gboolean tt_elf_has_go_table(TtElf *elf);
