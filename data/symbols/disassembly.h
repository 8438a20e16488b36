// Turns a module's machine code into text, through Zydis. It reads the file, so no patch shows.
#pragma once

#include "data/symbols/elf.h"

typedef struct {
    guint64 address;
    guint32 size;
    char *text;      // In Intel's syntax.
    guint64 jump_to; // 0 unless it is a direct jump.
    guint64 callee;  // The function, PLT entry or GOT slot that it calls or jumps to; or 0.
} TtInstruction;

gboolean tt_disassembly_supports(TtElf *elf);

// TtInstruction, for the bytes of the function; none if the file lacks them.
GArray *tt_disassemble(TtElf *elf, const TtElfFunction *function);
