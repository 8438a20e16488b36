#include "collector/host/attach/bindings.h"

#include "data/symbols/elf-contents.h"

#include <elf.h>
#include <string.h>

#define NAME_OF(name) #name,
static const char *const names[] = {TT_STAND_INS(NAME_OF)};

typedef struct {
    const TtThreadStopper *stopper;
    guint64 from[G_N_ELEMENTS(names)], to[G_N_ELEMENTS(names)];
} Change;

// `bias` is what the word lacks of being an address.
static void change_word(const Change *change, const char *name, guint64 address, guint64 bias) {
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        guint64 word, wanted = change->to[i] - bias;
        if (*name == *names[i] && g_str_equal(name, names[i]) &&
            tt_stopper_read(change->stopper, address, &word, sizeof word) &&
            word + bias == change->from[i])
            tt_stopper_write(change->stopper, address, &wanted, sizeof wanted);
    }
}

// The loader takes the values for slots that it binds later from the C library's symbol table.
static void change_symbols(const Change *change, const TtTargetModule *libc) {
    const TtElfSection *symbols = tt_elf_section_named(libc->elf, ".dynsym");
    const TtElfSection *strings = tt_elf_section_named(libc->elf, ".dynstr");
    if (!symbols || !strings || strings->size == 0 || strings->bytes[strings->size - 1])
        return;
    for (guint64 at = 0; at + sizeof(Elf64_Sym) <= symbols->size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, symbols->bytes + at, sizeof symbol);
        if (symbol.st_name < strings->size)
            change_word(change, (const char *)strings->bytes + symbol.st_name,
                        libc->bias + symbols->address + at + offsetof(Elf64_Sym, st_value),
                        libc->bias);
    }
}

static void change_slots(const Change *change, const TtTargetModule *module) {
    guint count;
    const TtElfRelocation *rows = tt_elf_relocations(module->elf, &count);
    for (const TtElfRelocation *row = rows; row < rows + count; row++)
        if (row->symbol && (row->type == R_X86_64_JUMP_SLOT || row->type == R_X86_64_GLOB_DAT))
            change_word(change, row->symbol, module->bias + row->address, 0);
}

// A slot that leads to the program's own hook or longjmp stays as it is.
void tt_bindings_set(const TtTarget *target, const TtThreadStopper *stopper, gboolean bound) {
    const TtTargetModule *libc = tt_target_libc(target);
    Change change = {.stopper = stopper};
    if (!libc || target->freestanding)
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        guint64 address = 0;
        tt_elf_defines(libc->elf, names[i], &address);
        (bound ? change.from : change.to)[i] = libc->bias + address;
        (bound ? change.to : change.from)[i] = target->attachment.stand_ins[i];
    }
    change_symbols(&change, libc);
    for (guint i = 0; i < target->modules->len; i++)
        if (!((const TtTargetModule *)target->modules->pdata[i])->is_runtime)
            change_slots(&change, target->modules->pdata[i]);
}
