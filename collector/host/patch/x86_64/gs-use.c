#include "collector/host/patch/x86_64/gs-use.h"

#include "data/symbols/elf-contents.h"

#include <elf.h>
#include <string.h>

// How far from its first argument a compiler may put the number of a system call.
enum { NEARBY = 48 };

typedef gboolean (*Test)(const guint8 *at, const guint8 *start, const guint8 *end);

// Tries `test` on each place of a byte that is rare in code.
static gboolean search(const TtElfSection *section, guint8 byte, Test test) {
    const guint8 *start = section->bytes, *end = start + section->size;
    for (const guint8 *at = start; at < end && (at = memchr(at, byte, end - at)); at++)
        if (test(at, start, end))
            return TRUE;
    return FALSE;
}

// wrgsbase is F3, a REX prefix, 0F AE, and a ModRM byte for a register with 3 in its middle.
static gboolean writes_base(const guint8 *at, const guint8 *start, const guint8 *end) {
    return at - start >= 3 && end - at > 1 && at[-1] == 0x0F && at[-3] == 0xF3 &&
           (at[-2] & 0xFE) == 0x48 && (at[1] & 0xF8) == 0xD8;
}

// SYS_arch_prctl is moved into a register, and ARCH_SET_GS stands nearby.
static gboolean sets_base(const guint8 *at, const guint8 *start, const guint8 *end) {
    if (at == start || end - at < 4 || (at[-1] & 0xF8) != 0xB8 || memcmp(at, "\x9E\0\0\0", 4) != 0)
        return FALSE;
    const guint8 *from = at - MIN(at - start, NEARBY), *to = at + MIN(end - at, NEARBY);
    return memmem(from, to - from, "\x01\x10\0\0", 4) != NULL;
}

gboolean tt_module_uses_gs(TtElf *module) {
    if (tt_elf_info(module)->machine != EM_X86_64)
        return FALSE;
    guint count;
    const TtElfSection *sections = tt_elf_sections(module, &count);
    for (const TtElfSection *section = sections; section < sections + count; section++)
        if (section->executable &&
            (search(section, 0xAE, writes_base) || search(section, 0x9E, sets_base)))
            return TRUE;
    return tt_elf_imports(module, "arch_prctl");
}
