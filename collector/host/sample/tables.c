#include "collector/host/sample/tables.h"

#include "data/symbols/private.h"

static gboolean has_debug_frames(Elf *handle) {
    GElf_Shdr header;
    return tt_elf_find_named_section(handle, ".debug_frame", &header) ||
           tt_elf_find_named_section(handle, ".zdebug_frame", &header);
}

Dwarf_Frame *tt_unwind_tables_find(TtUnwindTables *tables, TtElf *elf, guint64 address) {
    TT_ELF_LOCK(elf);
    Dwarf_Frame *frame;
    if (!tables->runtime_read)
        tables->runtime = dwarf_getcfi_elf(tt_elf_file_handle(&elf->file));
    tables->runtime_read = TRUE;
    if (dwarf_cfi_addrframe(tables->runtime, address, &frame) == 0)
        return frame;
    if (!tables->debug_read) {
        Elf *handle = tt_elf_file_handle(&elf->file);
        if (!has_debug_frames(handle))
            handle = tt_elf_debug_handle(elf);
        if (has_debug_frames(handle))
            tables->debug = dwarf_begin_elf(handle, DWARF_C_READ, NULL);
    }
    tables->debug_read = TRUE;
    return dwarf_cfi_addrframe(dwarf_getcfi(tables->debug), address, &frame) == 0 ? frame : NULL;
}

void tt_unwind_tables_clear(TtUnwindTables *tables) {
    dwarf_cfi_end(tables->runtime);
    dwarf_end(tables->debug);
}
