#include "collector/host/dlang/symbols.h"

#include "data/symbols/image.h"

#include <string.h>

// LDC's linker drops the profiler, with its text, from a program that does not call it.
static gboolean holds_profilers_text(TtElf *program) {
    static const char text[] = "======== Timer ";
    const TtElfSection *constants = tt_elf_section_named(program, ".rodata");
    return constants && memmem(constants->bytes, constants->size, text, strlen(text));
}

// Each compiler and age has its own name for the list of a program's modules.
static gboolean lists_d_modules(TtElf *program) {
    return tt_elf_section_named(program, "__minfo") || tt_elf_section_named(program, "minfo") ||
           tt_elf_section_named(program, ".minfo");
}

gboolean tt_dlang_writes_log(TtElf *program) {
    // DMD calls the hooks through wrappers, which may be bound to them within the D runtime.
    if (tt_elf_imports(program, "_trace_pro_n"))
        return TRUE;
    if (!lists_d_modules(program))
        return FALSE;
    if (tt_elf_defines(program, "trace_pro", NULL))
        return TRUE;
    return !tt_elf_defines(program, "_d_run_main", NULL) && holds_profilers_text(program) &&
           !tt_elf_imports(program, "_d_run_main");
}

gboolean tt_dlang_imports_hooks(TtElf *module) {
    return tt_elf_imports(module, "trace_pro");
}

const char *tt_dlang_symbol_at(TtElf *module, guint64 address) {
    const TtElfSection *section = tt_elf_section_at(module, address);
    if (!section || section->executable || section->writable)
        return NULL;
    const char *name = (const char *)section->bytes + (address - section->address);
    gsize room = section->address + section->size - address;
    return *name && strnlen(name, room) < room && tt_dlang_imports_hooks(module) ? name : NULL;
}

TtId tt_dlang_add_function(TtElf *module, TtBuilder *builder, const char *symbol) {
    guint64 address;
    const TtElfFunction *function =
        tt_elf_defines(module, symbol, &address) ? tt_elf_function_at(module, address) : NULL;
    if (function && g_str_equal(function->symbol, symbol))
        return tt_elf_add_function(module, builder, address);
    return tt_builder_function(builder, symbol, tt_elf_add_module(module, builder), NULL);
}
