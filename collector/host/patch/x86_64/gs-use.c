#include "collector/host/patch/x86_64/gs-use.h"

#include "data/symbols/image.h"

#include <string.h>

// How far from its first argument a compiler may put the number of a system call.
enum { NEARBY = 48 };

// Calls `matches` on each place of `bytes` in the section that is not at its very edge.
static gboolean search(const TtElfSection *section, const char *bytes, gsize size,
                       gboolean (*matches)(const guint8 *at)) {
    if (section->size < 2 * NEARBY + size)
        return FALSE;
    const guint8 *end = section->bytes + section->size - NEARBY;
    for (const guint8 *at = section->bytes + NEARBY; (at = memmem(at, end - at, bytes, size)); at++)
        if (matches(at))
            return TRUE;
    return FALSE;
}

// wrgsbase is F3, a REX prefix, 0F AE, and a ModRM byte for a register with 3 in its middle.
static gboolean writes_base(const guint8 *at) {
    return at[-2] == 0xF3 && (at[-1] & 0xFE) == 0x48 && (at[2] & 0xF8) == 0xD8;
}

// ARCH_SET_GS is moved into a register, and so is SYS_arch_prctl.
static gboolean sets_base(const guint8 *at) {
    return (at[-1] & 0xF8) == 0xB8 && memmem(at - NEARBY, 2 * (gsize)NEARBY, "\x9E\0\0\0", 4);
}

gboolean tt_module_uses_gs(TtElf *module, gboolean thorough) {
    if (tt_elf_imports(module, "arch_prctl"))
        return TRUE;
    guint count;
    const TtElfSection *sections = tt_elf_sections(module, &count);
    for (guint i = 0; i < count && thorough; i++)
        if (sections[i].executable && (search(&sections[i], "\x0F\xAE", 2, writes_base) ||
                                       search(&sections[i], "\x01\x10\0\0", 4, sets_base)))
            return TRUE;
    return FALSE;
}
