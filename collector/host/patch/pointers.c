// Finds the ways into a module's code that no branch shows, and then the padding that none reaches.
//
// A false find costs at most a patch, and a missed one a crash, so whatever looks like one counts.
#include "collector/host/patch/code-map.h"

#include <elf.h>
#include <string.h>

// Free Pascal marks where each unit's first function begins.
static gboolean is_mere_marker(const TtCodeMap *map, const TtElfLabel *label) {
    const TtCodeRange *range = tt_code_map_range_at(map, label->address);
    return label->size == 0 && range && range->address == label->address &&
           !(range->function->flags & (TT_ELF_NAMELESS | TT_ELF_UNTYPED));
}

static void follow_labels(TtCodeMap *map) {
    guint count;
    const TtElfLabel *labels = tt_elf_labels(map->elf, &count);
    for (const TtElfLabel *label = labels; label < labels + count; label++) {
        if (label->type == STT_OBJECT && !is_mere_marker(map, label))
            tt_code_map_change(map, label->address, label->address + MAX(label->size, 1),
                               TT_MARK_DATA, 0);
        if (label->exported)
            tt_mark(map, label->address, TT_MARK_PINNED);
    }
}

static void follow_relocations(TtCodeMap *map) {
    const TtElfSection *pads = tt_elf_section_named(map->elf, TT_PAD_LIST);
    guint count;
    const TtElfRelocation *rows = tt_elf_relocations(map->elf, &count);
    for (const TtElfRelocation *row = rows; row < rows + count; row++) {
        if (!pads || row->address - pads->address >= pads->size)
            tt_mark(map, row->target, TT_MARK_PINNED);
        // The loader writes into the code itself, before or after the patches.
        tt_code_map_change(map, row->address, row->address + 8, TT_MARK_DATA, 0);
        TtCodeRange *resolver =
            row->type == R_X86_64_IRELATIVE ? tt_code_map_range_at(map, row->target) : NULL;
        if (resolver)
            resolver->traits |= TT_RANGE_RESOLVER;
    }
}

// Addresses stand in data as they are in a fixed-address program, and under packed relocations.
static void follow_words(TtCodeMap *map) {
    gboolean anywhere = !tt_elf_info(map->elf)->position_independent;
    guint count;
    const TtElfSection *sections = tt_elf_sections(map->elf, &count);
    for (const TtElfSection *section = sections; section < sections + count; section++) {
        if (section->executable || !(anywhere || section->writable) ||
            strcmp(section->name, TT_PAD_LIST) == 0 || section->type == SHT_DYNSYM)
            continue;
        for (guint64 at = -section->address % 8; at + 8 <= section->size; at += 8) {
            guint64 word;
            memcpy(&word, section->bytes + at, sizeof word);
            if (tt_marks(map, word) & TT_MARK_START)
                tt_mark(map, word, TT_MARK_PINNED);
        }
    }
}

static gboolean read_case(const TtElfSection *section, const TtTableUse *use, guint64 index,
                          guint64 *target) {
    gsize width = use->absolute ? 8 : 4;
    guint64 offset = use->address - section->address + index * width;
    if (offset + width > section->size)
        return FALSE;
    gint32 distance;
    memcpy(use->absolute ? (void *)target : &distance, section->bytes + offset, width);
    if (!use->absolute)
        *target = use->address + distance;
    return TRUE;
}

// A case may lie in a cold fragment, which comes earlier, but not amid another function's prologue.
// A table of whole addresses is pinned with all other words, and is read only to learn whose it is.
static gboolean may_be_distant_case(const TtCodeMap *map, const TtTableUse *use,
                                    const TtCodeRange *range, guint64 target) {
    if (use->absolute)
        return target < range->address;
    const TtCodeRange *other = tt_code_map_range_at(map, target);
    return !other || target == other->address || target >= other->address + other->prologue ||
           !(tt_marks(map, other->address) & (TT_MARK_CALLED | TT_MARK_PINNED));
}

// A table's length is unknown, so it runs for as long as its entries lead to instructions.
static void follow_table(TtCodeMap *map, const TtTableUse *use) {
    TtCodeRange unknown = {.traits = TT_RANGE_INDIRECT};
    TtCodeRange *range = use->range < map->ranges->len ? tt_code_range(map, use->range) : &unknown;
    const TtElfSection *section = tt_elf_section_at(map->elf, use->address);
    gboolean own = FALSE, to_entry = FALSE;
    guint64 target;
    for (guint64 i = 0; section && read_case(section, use, i, &target); i++) {
        // clang sends impossible cases to the function's end.
        gboolean inside = target > range->address && target <= range->end;
        if (!inside && target != range->address &&
            !((own || range->traits & TT_RANGE_INDIRECT) &&
              may_be_distant_case(map, use, range, target)))
            break;
        if (!(tt_marks(map, target) & TT_MARK_START) && target != range->end)
            break;
        own |= inside && target != range->end;
        to_entry |= target == range->address;
        tt_mark(map, target, TT_MARK_PINNED);
    }
    if (own)
        range->traits |= TT_RANGE_HAS_TABLE | (to_entry ? TT_RANGE_TABLE_LOOP : 0);
}

static void follow_exceptions(TtCodeMap *map) {
    guint count;
    const TtElfFrame *frames = tt_elf_frames(map->elf, &count);
    g_autoptr(GArray) pads = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (const TtElfFrame *frame = frames; frame < frames + count; frame++) {
        g_array_set_size(pads, 0);
        gboolean known = tt_elf_landing_pads(map->elf, frame, pads);
        if (!known)
            tt_code_map_change(map, frame->address + 1, frame->address + frame->size,
                               TT_MARK_PINNED, 0);
        gboolean away = !known;
        for (guint i = 0; i < pads->len; i++) {
            guint64 pad = g_array_index(pads, guint64, i);
            tt_mark(map, pad, TT_MARK_PINNED);
            away |= pad - frame->address >= frame->size;
        }
        TtCodeRange *range = away ? tt_code_map_range_at(map, frame->address) : NULL;
        if (range)
            range->traits |= TT_RANGE_JUMPS_AWAY;
    }
}

// A function that adds offsets to one of its labels, or to something not understood, may jump to
// any of its instructions after its prologue.
static void pin_opaque(TtCodeMap *map, const TtCodeRange *range) {
    if (!(range->traits & TT_RANGE_INDIRECT) ||
        !(range->traits & TT_RANGE_TAKES_LABEL ||
          (range->traits & TT_RANGE_COMPUTED && !(range->traits & TT_RANGE_HAS_TABLE))))
        return;
    guint first = range->traits & TT_RANGE_LANDING ? 5 : 1;
    for (guint64 at = range->address + MAX(range->prologue, first); at < range->end; at++)
        if (tt_marks(map, at) & TT_MARK_START)
            tt_mark(map, at, TT_MARK_PINNED);
}

static void free_padding(TtCodeMap *map, guint64 at) {
    TtInstruction filler;
    for (; tt_code_map_decode(map, at, &filler); at = filler.end) {
        if ((filler.flow != TT_FLOW_NOP && filler.flow != TT_FLOW_TRAP) ||
            tt_code_map_any(map, at, filler.end, TT_MARK_WAYS_IN | TT_MARK_DATA))
            return;
        tt_code_map_change(map, at, filler.end, TT_MARK_FREE, 0);
    }
}

void tt_code_map_follow_pointers(TtCodeMap *map) {
    follow_labels(map);
    follow_relocations(map);
    follow_words(map);
    follow_exceptions(map);
    for (guint i = 0; i < map->tables->len; i++)
        follow_table(map, &g_array_index(map->tables, TtTableUse, i));
    for (guint i = 0; i < map->ranges->len; i++)
        pin_opaque(map, tt_code_range(map, i));
    for (guint i = 0; i < map->padding->len; i++)
        free_padding(map, g_array_index(map->padding, guint64, i));
}
