// What the readers of DWARF share. Call all of it with the TtElf's lock held.
#pragma once

#include "data/symbols/elf-private.h"

// A run of the code of a function, of an inlined call or of a block.
typedef struct {
    guint64 address, size;
    Dwarf_Die die;
} TtDwarfRange;

typedef struct {
    Dwarf_Die die;     // With split DWARF this is the skeleton, which has the lines.
    GArray *functions; // TtDwarfRange; NULL until they are needed.
} TtDwarfUnit;

struct TtElfLines {
    Dwarf *dwarf, *common;
    GArray *units, *ranges;
    GHashTable *sources;  // TtElfSource, by address.
    GHashTable *scopes;   // The TtDwarfRange rows within a DIE, by its `addr`.
    GHashTable *calls;    // TtElfInlinedCall, likewise.
    GHashTable *names;    // Of functions that have no symbol, likewise.
    GHashTable *paths;    // Whole ones, by libdw's string.
    GHashTable *contents; // TtSourceFile, by a whole path's string.
};

// NULL if no unit has code at `address`.
TtDwarfUnit *tt_dwarf_unit_at(TtElf *elf, guint64 address);

// In order of address.
const GArray *tt_dwarf_functions(TtDwarfUnit *unit);

// Appends a TtDwarfRange for each run of the DIE's code.
void tt_dwarf_append_ranges(Dwarf_Die *die, GArray *ranges);

// The file and the line that two attributes of the DIE give, such as DW_AT_decl_file and _line.
gboolean tt_dwarf_place(TtElf *elf, Dwarf_Die *die, unsigned file_name, unsigned line_name,
                        const char **file, guint32 *line);

// The innermost inlined call around `address`, or NULL. `in_function` tells whether DWARF has a
// function there at all.
const TtElfInlinedCall *tt_dwarf_inlined_at(TtElf *elf, guint64 address, gboolean *in_function);
