#include "collector/host/patch/code-map.h"

#define MOST_CODE (1U << 30)
// Each has room from the start, so that even an empty one has rows to point into.
#define NEW_TABLE(type) g_array_sized_new(FALSE, FALSE, sizeof(type), 1)

// A range ends where the next begins, so that no byte is decoded twice.
static void list_ranges(TtCodeMap *map) {
    guint count;
    const TtElfFunction *functions = tt_elf_functions(map->elf, &count);
    for (guint i = 0; i < count; i++) {
        const TtElfSection *section = tt_elf_section_at(map->elf, functions[i].address);
        if (!section || !section->executable || functions[i].flags & TT_ELF_PLT)
            continue;
        TtCodeRange range = {.address = functions[i].address, .function = &functions[i]};
        range.end = MIN(range.address + functions[i].size, section->address + section->size);
        if (i + 1 < count)
            range.end = MIN(range.end, functions[i + 1].address);
        range.traits = functions[i].flags & TT_ELF_FRAGMENT ? TT_RANGE_FRAGMENT : 0;
        tt_mark(map, range.address, TT_MARK_ENTRY);
        g_array_append_val(map->ranges, range);
    }
}

// Bytes that lie in two sections would be decoded, and patched, twice.
static gboolean overlap(const TtElfSection *sections, guint count) {
    for (guint i = 1; i < count; i++)
        if (sections[i].address < sections[i - 1].address + sections[i - 1].size)
            return TRUE;
    return FALSE;
}

TtCodeMap *tt_code_map_new(TtElf *elf, GArray *imports) {
    g_autoptr(TtCodeMap) map = g_new(TtCodeMap, 1);
    *map = (TtCodeMap){
        .elf = elf,
        .start = G_MAXUINT64,
        .imports = imports,
        .ranges = NEW_TABLE(TtCodeRange),
        .edges = NEW_TABLE(TtEdgeOut),
        .tables = NEW_TABLE(TtTableUse),
        .padding = NEW_TABLE(guint64),
        .ways_in = NEW_TABLE(TtEdgeOut),
        .import_sites = NEW_TABLE(guint64),
        .indirect = NEW_TABLE(guint64),
        .call_sites = NEW_TABLE(TtCallSite),
        .detours = NEW_TABLE(TtDetour),
        .returns = NEW_TABLE(guint64),
        .exit_sites = NEW_TABLE(TtExitSite),
        .intercepts = NEW_TABLE(guint64),
    };

    guint count;
    const TtElfSection *sections = tt_elf_sections(elf, &count);
    for (guint i = 0; i < count; i++) {
        if (sections[i].executable) {
            map->start = MIN(map->start, sections[i].address);
            map->end = MAX(map->end, sections[i].address + sections[i].size);
        }
    }
    const TtElfInfo *info = tt_elf_info(elf);
    if (map->end <= map->start || map->end - map->start > MOST_CODE || map->start < info->start ||
        map->end > info->end || overlap(sections, count))
        return NULL;
    map->decoder = tt_decoder_new(map->end - map->start);
    map->marks = g_new0(guint16, map->end - map->start);
    list_ranges(map);
    return g_steal_pointer(&map);
}

void tt_code_map_free(TtCodeMap *map) {
    GArray *tables[] = {map->imports,    map->ranges,       map->edges,   map->tables,
                        map->padding,    map->import_sites, map->ways_in, map->indirect,
                        map->call_sites, map->detours,      map->returns, map->exit_sites,
                        map->intercepts};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_unref(tables[i]);
    g_clear_pointer(&map->decoder, tt_decoder_free);
    g_free(map->marks);
    g_free(map);
}

TtCodeRange *tt_code_map_range_at(const TtCodeMap *map, guint64 address) {
    guint next =
        tt_rows_below(map->ranges->data, map->ranges->len, sizeof(TtCodeRange), address + 1);
    return next && address < tt_code_range(map, next - 1)->end ? tt_code_range(map, next - 1)
                                                               : NULL;
}

TtImport *tt_code_map_import(const TtCodeMap *map, guint64 slot) {
    TtImport *imports = (TtImport *)map->imports->data;
    guint at = tt_rows_below(imports, map->imports->len, sizeof *imports, slot);
    return at < map->imports->len && imports[at].slot == slot ? &imports[at] : NULL;
}

TtCallSite *tt_code_map_call_site(const TtCodeMap *map, guint64 address) {
    TtCallSite *sites = (TtCallSite *)map->call_sites->data;
    guint at = tt_rows_below(sites, map->call_sites->len, sizeof *sites, address);
    return at < map->call_sites->len && sites[at].address == address ? &sites[at] : NULL;
}

gboolean tt_code_map_decode(const TtCodeMap *map, guint64 address, TtInstruction *instruction) {
    const TtElfSection *section = tt_elf_section_at(map->elf, address);
    guint64 offset = section ? address - section->address : 0;
    return section && tt_decode_instruction(map->decoder, section->bytes + offset,
                                            section->size - offset, address, instruction);
}

gboolean tt_code_map_any(const TtCodeMap *map, guint64 from, guint64 to, guint marks) {
    for (guint64 at = from; at < to; at++)
        if (tt_marks(map, at) & marks)
            return TRUE;
    return FALSE;
}

void tt_code_map_change(TtCodeMap *map, guint64 from, guint64 to, guint set, guint clear) {
    for (guint64 at = MAX(from, map->start); at < MIN(to, map->end); at++)
        map->marks[at - map->start] = (map->marks[at - map->start] & ~clear) | set;
}

gboolean tt_code_map_is_loop(const TtCodeMap *map, const TtCodeRange *range, guint64 from,
                             guint64 target) {
    if (target != range->address)
        return TRUE;
    if (range->traits & TT_RANGE_PROLOGUE)
        return FALSE;
    const TtCodeRange *source = tt_code_map_range_at(map, from);
    return source && (source == range || source->owner == range);
}

guint64 tt_code_map_take_hop(TtCodeMap *map, guint64 from) {
    guint64 low = MAX(from, map->start + TT_SHORT_BACK) - TT_SHORT_BACK;
    guint64 high = from + TT_SHORT_FORWARD;
    guint run = 0;
    // From the top down, which leaves a short function the padding that follows it.
    for (guint64 at = high + TT_JUMP_BYTES; at-- > low;) {
        run = tt_marks(map, at) & TT_MARK_FREE ? run + 1 : 0;
        if (run == TT_JUMP_BYTES) {
            tt_code_map_change(map, at, at + TT_JUMP_BYTES, TT_MARK_TAKEN, TT_MARK_FREE);
            return at;
        }
    }
    return 0;
}
