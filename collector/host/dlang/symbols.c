#include "collector/host/dlang/symbols.h"

#include "data/symbols/elf-contents.h"

#include <string.h>

// LDC's linker drops the profiler, with its text, from a program that does not call it.
static gboolean holds_profilers_text(TtElf *program) {
    static const char text[] = "======== Timer ";
    const TtElfSection *constants = tt_elf_section_named(program, ".rodata");
    return constants && memmem(constants->bytes, constants->size, text, strlen(text));
}

// Each compiler and age has its own name for the list of a program's modules.
static gboolean lists_d_modules(TtElf *program) {
    return tt_elf_has_section(program, "__minfo") || tt_elf_has_section(program, "minfo") ||
           tt_elf_has_section(program, ".minfo");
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

#define LOAD_NAME "\x48\x8D\x35" // lea NAME(%rip), %rsi
#define READ_CYCLES "\x0F\x31"

enum { LOAD_NAME_SIZE = 7, LOAD_LENGTH = 0xBF, CALL = 0xE8, STEP_SIZE = 5 };

static const char *constant_text_at(TtElf *module, guint64 address) {
    const TtElfSection *section = tt_elf_section_at(module, address);
    if (!section || section->executable || section->writable)
        return NULL;
    const char *text = (const char *)section->bytes + (address - section->address);
    gsize room = section->address + section->size - address;
    return *text && strnlen(text, room) < room ? text : NULL;
}

static gint32 operand_at(const guint8 *bytes) {
    gint32 operand;
    memcpy(&operand, bytes, sizeof operand);
    return operand;
}

static gboolean reads_cycles(TtElf *module, guint64 address) {
    const TtElfFunction *function = tt_elf_function_at(module, address);
    const guint8 *code = function && function->address == address
                             ? tt_elf_bytes(module, address, function->size)
                             : NULL;
    return code && memmem(code, function->size, READ_CYCLES, strlen(READ_CYCLES));
}

// LDC begins a function by passing its name and that name's length, in either order, to the hook.
// Returns the name, or NULL.
static const char *find_announcement(TtElf *module, const TtElfFunction *function, guint64 *hook) {
    const guint8 *code = tt_elf_bytes(module, function->address, function->size);
    for (gsize at = 0; code && at + LOAD_NAME_SIZE + STEP_SIZE + STEP_SIZE <= function->size;
         at++) {
        if (memcmp(code + at, LOAD_NAME, strlen(LOAD_NAME)) != 0)
            continue;
        gsize next = at + LOAD_NAME_SIZE;
        gboolean length_first = code[next] == CALL && at >= STEP_SIZE;
        const guint8 *length = length_first ? code + at - STEP_SIZE : code + next;
        gsize call = length_first ? next : next + STEP_SIZE;
        if (*length != LOAD_LENGTH || code[call] != CALL)
            continue;
        const char *name = constant_text_at(module, function->address + next +
                                                        operand_at(code + at + strlen(LOAD_NAME)));
        *hook = function->address + call + STEP_SIZE + operand_at(code + call + 1);
        if (name && strlen(name) == (gsize)operand_at(length + 1) && reads_cycles(module, *hook))
            return name;
    }
    return NULL;
}

// After the call comes a byte with the name's length, and the name.
static gboolean is_name_after_call(const guint8 *name, const guint8 *end) {
    guint length = name[-1];
    if (name[-1 - STEP_SIZE] != CALL || length < strlen("_Dmain") || length > end - name)
        return FALSE;
    for (guint i = 0; i < length; i++)
        if (!g_ascii_isalnum(name[i]) && name[i] != '_')
            return FALSE;
    return TRUE;
}

gboolean tt_dlang_has_names_in_code(TtElf *module) {
    if (tt_elf_imports(module, "_trace_pro_n"))
        return TRUE;
    const TtElfSection *code =
        lists_d_modules(module) ? tt_elf_section_named(module, ".text") : NULL;
    if (!code || code->size <= STEP_SIZE)
        return FALSE;
    const guint8 *end = code->bytes + code->size;
    for (const guint8 *at = code->bytes + STEP_SIZE + 1; (at = memmem(at, end - at, "_D", 2)); at++)
        if (is_name_after_call(at, end))
            return TRUE;
    return FALSE;
}

guint64 tt_dlang_linked_hook(TtElf *module) {
    guint64 hook;
    if (!tt_dlang_writes_log(module) || tt_dlang_has_names_in_code(module))
        return 0;
    if (tt_elf_defines(module, "trace_pro", &hook))
        return hook;
    guint count;
    const TtElfFunction *functions = tt_elf_functions(module, &count);
    for (const TtElfFunction *function = functions; function < functions + count; function++) {
        const char *name = find_announcement(module, function, &hook);
        if (name && g_str_has_prefix(name, "_D"))
            return hook;
    }
    return 0;
}

gboolean tt_dlang_imports_hooks(TtElf *module) {
    return tt_elf_imports(module, "trace_pro");
}

const char *tt_dlang_symbol_at(TtElf *module, guint64 address) {
    if (tt_dlang_imports_hooks(module))
        return constant_text_at(module, address);
    const TtElfFunction *function =
        lists_d_modules(module) ? tt_elf_function_at(module, address) : NULL;
    guint64 hook;
    return function && function->flags & TT_ELF_NAMELESS
               ? find_announcement(module, function, &hook)
               : NULL;
}

TtId tt_dlang_add_function(TtElf *module, TtBuilder *builder, const char *symbol) {
    guint64 address;
    const TtElfFunction *function =
        tt_elf_defines(module, symbol, &address) ? tt_elf_function_at(module, address) : NULL;
    if (function && g_str_equal(function->symbol, symbol))
        return tt_elf_add_function(module, builder, address);
    return tt_builder_function(builder, symbol, tt_elf_add_module(module, builder), NULL);
}
