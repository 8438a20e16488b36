#include "collector/host/patch/draft.h"

#include "data/symbols/image.h"

#include <string.h>
#include <sys/mman.h>

#define NEW_TABLE(type) g_array_new(FALSE, TRUE, sizeof(type))

void tt_draft_init(TtDraft *draft, TtElf *elf) {
    *draft = (TtDraft){
        .elf = elf,
        .area = g_byte_array_new(),
        .distances = NEW_TABLE(guint32),
        .addresses = NEW_TABLE(guint32),
        .patches = NEW_TABLE(TtPlanPatch),
        .moves = NEW_TABLE(TtPlanMove),
        .origins = NEW_TABLE(TtOrigin),
    };
    tt_draft_append(draft, &(TtArea){0}, sizeof(TtArea));
}

void tt_draft_append(TtDraft *draft, const void *bytes, gsize size) {
    g_byte_array_append(draft->area, bytes, size);
}

void tt_draft_align(TtDraft *draft, guint alignment) {
    static const guint8 zeros[16];
    tt_draft_append(draft, zeros, -draft->area->len % alignment);
}

void tt_draft_set_32(TtDraft *draft, guint32 at, guint32 value) {
    memcpy(draft->area->data + at, &value, sizeof value);
}

void tt_draft_append_address(TtDraft *draft, guint64 address) {
    g_array_append_val(draft->addresses, draft->area->len);
    tt_draft_append(draft, &address, sizeof address);
}

void tt_draft_set_distance(TtDraft *draft, guint32 at, guint32 from, guint64 address) {
    g_array_append_val(draft->distances, at);
    tt_draft_set_32(draft, at, address - from);
}

void tt_draft_note_origin(TtDraft *draft, guint64 address, gboolean pushed) {
    TtOrigin origin = {draft->area->len, (address - tt_elf_info(draft->elf)->start) * 2 + pushed};
    const TtOrigin *all = (const TtOrigin *)draft->origins->data;
    if (!draft->origins->len || all[draft->origins->len - 1].original != origin.original)
        g_array_append_val(draft->origins, origin);
}

TtPlanPatch *tt_draft_add_patch(TtDraft *draft, guint64 address, guint size) {
    TtPlanPatch patch = {.address = address, .size = size};
    // Padding may run on from one section into the next.
    for (guint i = 0; i < size; i++)
        patch.before[i] = patch.after[i] = *tt_elf_bytes(draft->elf, address + i, 1);
    g_array_append_val(draft->patches, patch);
    return &g_array_index(draft->patches, TtPlanPatch, draft->patches->len - 1);
}

// One span for each run of executable sections.
static GArray *list_spans(TtElf *elf) {
    GArray *spans = NEW_TABLE(TtPlanSpan);
    guint count;
    const TtElfSection *sections = tt_elf_sections(elf, &count);
    for (const TtElfSection *section = sections; section < sections + count; section++) {
        if (!section->executable)
            continue;
        TtPlanSpan span = {section->address, section->size,
                           PROT_READ | PROT_EXEC | (section->writable ? PROT_WRITE : 0)};
        TtPlanSpan *last = spans->len ? &g_array_index(spans, TtPlanSpan, spans->len - 1) : NULL;
        if (last && span.address - (last->address + last->size) < 4096) {
            last->size = span.address + span.size - last->address;
            last->protection |= span.protection;
        } else {
            g_array_append_val(spans, span);
        }
    }
    return spans;
}

static TtPlan *pack(TtDraft *draft) {
    g_autoptr(GArray) spans = list_spans(draft->elf);
    TtPlan header = {.size = sizeof header,
                     .start = tt_elf_info(draft->elf)->start,
                     .end = tt_elf_info(draft->elf)->end};
    const struct {
        TtPlanTable *table;
        GArray *rows;
    } tables[] = {
        {&header.area, (GArray *)draft->area}, {&header.distances, draft->distances},
        {&header.addresses, draft->addresses}, {&header.spans, spans},
        {&header.patches, draft->patches},     {&header.moves, draft->moves},
    };
    gsize sizes[G_N_ELEMENTS(tables)];
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++) {
        *tables[i].table = (TtPlanTable){header.size, tables[i].rows->len};
        sizes[i] = (gsize)tables[i].rows->len * g_array_get_element_size(tables[i].rows);
        header.size += (sizes[i] + 7) / 8 * 8;
    }
    TtPlan *plan = g_malloc0(header.size);
    *plan = header;
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        if (sizes[i])
            memcpy((char *)plan + tables[i].table->offset, tables[i].rows->data, sizes[i]);
    return plan;
}

TtPlan *tt_draft_finish(TtDraft *draft) {
    tt_draft_set_32(draft, offsetof(TtArea, size), draft->area->len);
    g_array_sort(draft->patches, tt_compare_addresses);
    TtPlan *plan = draft->patches->len ? pack(draft) : NULL;
    GArray *tables[] = {draft->distances, draft->addresses, draft->patches, draft->moves,
                        draft->origins};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_unref(tables[i]);
    g_byte_array_unref(draft->area);
    return plan;
}
