#include "collector/host/patch/facts.h"

#include "collector/host/patch/cache.h"
#include "collector/host/patch/coverage.h"
#include "collector/host/patch/x86_64/gs-use.h"
#include "collector/protocol/layout.h"
#include "data/symbols/elf-contents.h"

#include <string.h>

static gboolean holds(const TtElfSection *section, const char *bytes, gsize size) {
    return section && memmem(section->bytes, section->size, bytes, size);
}

#define HOLDS(section, text) holds(section, text, sizeof(text) - 1)

// The C library looks there only for the stack, and Rust's only for the program's first page.
static gboolean reads_maps(TtElf *module) {
    const TtElfSection *text = tt_elf_section_named(module, ".rodata");
    return g_strcmp0(tt_elf_info(module)->soname, "libc.so.6") != 0 &&
           (HOLDS(text, "/maps\0") ||
            (HOLDS(text, "/proc/self/maps") && !HOLDS(text, "Couldn't open /proc/self/maps")));
}

static TtFileFacts search(TtElf *module) {
    TtFileFacts facts = {
        .has_obstacle = tt_patch_obstacle(module) != NULL,
        .uses_gs = tt_module_uses_gs(module),
        .checks_leaks = tt_module_has_leak_checker(module),
        .reads_maps = reads_maps(module),
    };
    guint count;
    const TtElfSection *sections = tt_elf_sections(module, &count);
    for (guint i = 0; i < count; i++)
        facts.code_size += sections[i].executable ? sections[i].size : 0;
    return facts;
}

TtFileFacts tt_file_facts(TtElf *module) {
    if (g_strcmp0(tt_elf_info(module)->soname, TT_RUNTIME_NAME) == 0)
        return (TtFileFacts){0};
    if (tt_elf_info(module)->size < TT_SMALLEST_CACHED_FILE)
        return search(module);
    g_autofree char *identity = tt_elf_identity(module);
    g_autofree char *key = g_strconcat("facts ", identity, NULL);
    g_autoptr(TtCacheEntry) entry = tt_cache_load(key);
    if (entry && entry->size == sizeof(TtFileFacts))
        return *(const TtFileFacts *)entry->bytes;
    TtFileFacts facts = search(module);
    G_GNUC_UNUSED g_autoptr(TtCacheEntry) stored =
        tt_cache_store(key, &(struct iovec){&facts, sizeof facts}, 1);
    return facts;
}
