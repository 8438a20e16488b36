// The raw contents of a TtElf, for code that analyses machine code.
#pragma once

#include "data/symbols/elf.h"

#include <elfutils/libdw.h>

// A section that is loaded and has bytes in the file.
typedef struct {
    guint64 address, size;
    const char *name;
    const guint8 *bytes;
    guint32 type; // SHT_PROGBITS and so on.
    gboolean executable, writable;
} TtElfSection;

// A dynamic relocation.
typedef struct {
    guint64 address;
    guint64 target;     // The addend, plus the symbol's value if this file defines it.
    const char *symbol; // NULL if it has none.
    guint32 type;
} TtElfRelocation;

// A run of code that .eh_frame describes.
typedef struct {
    guint64 address, size;
    guint64 handlers;     // Where its exception table is; 0 if it has none.
    gboolean signal;      // The kernel enters it when a signal handler returns.
    gboolean personality; // A routine may catch exceptions in it, even without a table.
} TtElfFrame;

// Any symbol in executable code, an alias or a mere label included.
typedef struct {
    guint64 address, size;
    const char *name, *file;
    guint8 type, binding; // STT_FUNC, STB_GLOBAL and so on.
    gboolean exported;
} TtElfLabel;

// How to find a function's caller from one of its instructions.
typedef struct {
    int base;           // The DWARF register that the frame address is relative to; -1 if none is.
    gint64 offset;      // From that register.
    gboolean outermost; // There is no caller.
    guint64 end;        // The rule holds up to here.
} TtElfFrameRule;

// Each of these tables is in order of address.
const TtElfSection *tt_elf_sections(TtElf *elf, guint *count);
const TtElfRelocation *tt_elf_relocations(TtElf *elf, guint *count);
const TtElfFrame *tt_elf_frames(TtElf *elf, guint *count);
const TtElfLabel *tt_elf_labels(TtElf *elf, guint *count);

// Each is NULL if there is none.
const TtElfSection *tt_elf_section_at(TtElf *elf, guint64 address);
const TtElfSection *tt_elf_section_named(TtElf *elf, const char *name);
const TtElfRelocation *tt_elf_relocation_at(TtElf *elf, guint64 address);
const TtElfFrame *tt_elf_frame_at(TtElf *elf, guint64 address);

// Unlike those, this reads no section's bytes, which takes long in a large file.
gboolean tt_elf_has_section(TtElf *elf, const char *name);

// The `size` bytes at `address`, or NULL if no one section holds them all.
const guint8 *tt_elf_bytes(TtElf *elf, guint64 address, guint64 size);

gboolean tt_elf_is_plt(const TtElfSection *section);

// The GOT slot that the PLT entry at `entry` jumps through, or 0. `jump`, which may be NULL, gets
// the address of that jump.
guint64 tt_elf_plt_slot(TtElf *elf, guint64 entry, guint64 *jump);

// The rules at `address`, from .eh_frame or else .debug_frame, to be freed with free(); or NULL.
Dwarf_Frame *tt_elf_unwind_frame(TtElf *elf, guint64 address);

// FALSE if .eh_frame does not describe `address`.
gboolean tt_elf_frame_rule(TtElf *elf, guint64 address, TtElfFrameRule *rule);

// Appends, as guint64, each address where an exception can resume in the frame's function.
// FALSE if the table cannot be read.
gboolean tt_elf_landing_pads(TtElf *elf, const TtElfFrame *frame, GArray *addresses);

// For rows that begin with a guint64 address and are sorted by it: how many begin below `address`.
guint tt_rows_below(gconstpointer rows, guint count, gsize row_size, guint64 address);

// The order of such rows.
int tt_compare_addresses(gconstpointer a, gconstpointer b);
