#include "collector/host/patch/allocators.h"

#include "collector/protocol/heap.h"

// Those of jemalloc, also as Rust links it, of tcmalloc and of mimalloc.
static const char *const prefixes[] = {"je_", "_rjem_", "tc_", "mi_", ""};

// An operator new that is defined apart from malloc ends up calling that.
static const struct {
    TtAllocatorKind kind;
    const char *names;
} kinds[] = {
    {TT_ALLOCATOR_MALLOC, " malloc valloc pvalloc mallocx malloc_small malloc_aligned zalloc"
                          " zalloc_aligned malloc_skip_new_handler new newarray new_nothrow"
                          " _Znwm _ZnwmRKSt9nothrow_t _ZnwmSt11align_val_t"
                          " _ZnwmSt11align_val_tRKSt9nothrow_t"
                          " _Znam _ZnamRKSt9nothrow_t _ZnamSt11align_val_t"
                          " _ZnamSt11align_val_tRKSt9nothrow_t "},
    {TT_ALLOCATOR_CALLOC, " calloc calloc_aligned mallocn "},
    {TT_ALLOCATOR_MEMALIGN, " memalign aligned_alloc "},
    {TT_ALLOCATOR_POSIX_MEMALIGN, " posix_memalign "},
    {TT_ALLOCATOR_REALLOC, " realloc rallocx realloc_aligned "},
    {TT_ALLOCATOR_REALLOCARRAY, " reallocarray reallocn "},
    {TT_ALLOCATOR_XALLOCX, " xallocx "},
    {TT_ALLOCATOR_FREE, " free cfree free_sized free_aligned_sized dallocx sdallocx free_size"
                        " free_aligned free_size_aligned delete deletearray delete_sized"
                        " _ZdlPv _ZdlPvm _ZdlPvRKSt9nothrow_t _ZdlPvSt11align_val_t"
                        " _ZdlPvmSt11align_val_t _ZdlPvSt11align_val_tRKSt9nothrow_t"
                        " _ZdaPv _ZdaPvm _ZdaPvRKSt9nothrow_t _ZdaPvSt11align_val_t"
                        " _ZdaPvmSt11align_val_t _ZdaPvSt11align_val_tRKSt9nothrow_t "},
    {TT_ALLOCATOR_MMAP, " mmap "},
    {TT_ALLOCATOR_SBRK, " sbrk "},
};

// A set of the prefixes with which the module defines malloc, by their numbers.
static guint find_prefixes(TtElf *elf, gboolean looks_inside) {
    guint found = 0;
    for (guint i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree char *name = g_strconcat(prefixes[i], "malloc", NULL);
        if (looks_inside ? tt_elf_defines(elf, name, NULL) : tt_elf_exports(elf, name))
            found |= 1U << i;
    }
    return found;
}

gboolean tt_module_has_allocator(TtElf *elf, gboolean looks_inside) {
    return find_prefixes(elf, looks_inside) != 0;
}

// Each name, with each of those prefixes, to its kind. Plain "new" and "delete" could be anything.
static GHashTable *list_names(guint found) {
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_auto(GStrv) names = g_strsplit(kinds[i].names, " ", -1);
        for (guint j = 0; j < G_N_ELEMENTS(prefixes); j++)
            for (GStrv name = names; found >> j & 1 && *name; name++)
                if (**name && (*prefixes[j] || !(g_str_has_prefix(*name, "new") ||
                                                 g_str_has_prefix(*name, "delete"))))
                    g_hash_table_insert(table, g_strconcat(prefixes[j], *name, NULL),
                                        GUINT_TO_POINTER(kinds[i].kind));
    }
    return table;
}

void tt_code_map_choose_allocators(TtCodeMap *map) {
    g_autoptr(GHashTable) names = list_names(find_prefixes(map->elf, TRUE));
    guint count;
    const TtElfLabel *labels = tt_elf_labels(map->elf, &count);
    for (const TtElfLabel *label = labels; label < labels + count; label++) {
        guint8 kind = GPOINTER_TO_UINT(g_hash_table_lookup(names, label->name));
        TtCodeRange *range = kind ? tt_code_map_range_at(map, label->address) : NULL;
        if (!range || range->address != label->address)
            continue;
        range->allocator = kind;
        if (!(range->traits & TT_RANGE_WANTED))
            range->traits |= TT_RANGE_WANTED | TT_RANGE_UNCOUNTED;
    }
}

const char *tt_code_map_settle_allocators(TtCodeMap *map) {
    const char *missed = NULL;
    for (guint i = 0; i < map->ranges->len; i++) {
        TtCodeRange *range = tt_code_range(map, i);
        if (range->traits & TT_RANGE_UNCOUNTED)
            range->traits &= ~(guint32)TT_RANGE_WANTED;
        if (range->allocator && range->allocator < TT_ALLOCATOR_MMAP && range->way == TT_WAY_NONE)
            missed = range->function->symbol;
    }
    return missed;
}
