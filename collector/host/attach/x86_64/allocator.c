#include "collector/host/attach/allocator.h"

#include "collector/host/patch/x86_64/decode.h"
#include "data/symbols/elf-contents.h"

enum { USUAL_CODE_SIZE = 1 << 18 };

// The others, such as jemalloc's mallocx, take their locks in the same functions as these.
static const char *const entries[] = {
    "malloc", "calloc", "realloc", "free",   "aligned_alloc", "posix_memalign",
    "_Znwm",  "_Znam",  "_ZdlPv",  "_ZdaPv", "_ZdlPvm",       "_ZdaPvm", // new and delete
};

static void reach(TtElf *elf, guint64 address, GHashTable *found, GPtrArray *pending) {
    gpointer function = (gpointer)tt_elf_function_at(elf, address);
    if (function && g_hash_table_add(found, function))
        g_ptr_array_add(pending, function);
}

GHashTable *tt_allocator_find_functions(TtElf *elf) {
    GHashTable *found = g_hash_table_new(NULL, NULL);
    if (!tt_elf_exports(elf, "malloc"))
        return found;
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    guint64 address;
    for (gsize i = 0; i < G_N_ELEMENTS(entries); i++)
        if (tt_elf_defines(elf, entries[i], &address))
            reach(elf, address, found, pending);
    TtDecoder *decoder = tt_decoder_new(USUAL_CODE_SIZE);
    for (guint i = 0; i < pending->len; i++) {
        const TtElfFunction *function = pending->pdata[i];
        const guint8 *code = tt_elf_bytes(elf, function->address, function->size);
        TtInstruction instruction;
        for (guint64 at = 0; code && at < function->size &&
                             tt_decode_instruction(decoder, code + at, function->size - at,
                                                   function->address + at, &instruction);
             at = instruction.end - function->address)
            if (tt_is_direct(&instruction))
                reach(elf, instruction.target, found, pending);
    }
    tt_decoder_free(decoder);
    return found;
}
