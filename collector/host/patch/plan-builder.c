#include "collector/host/patch/plan-builder.h"

#include "data/symbols/elf-contents.h"

#include <string.h>
#include <sys/mman.h>

#define NEW_TABLE(type) g_array_new(FALSE, TRUE, sizeof(type))

void tt_plan_builder_init(TtPlanBuilder *builder, TtElf *elf) {
    *builder = (TtPlanBuilder){
        .elf = elf,
        .area = g_byte_array_new(),
        .distances = NEW_TABLE(guint32),
        .addresses = NEW_TABLE(guint32),
        .patches = NEW_TABLE(TtPlanPatch),
        .moves = NEW_TABLE(TtPlanMove),
        .plain_sites = NEW_TABLE(TtPlainSite),
        .origins = NEW_TABLE(TtOrigin),
        .slot_uses = NEW_TABLE(guint32),
        .switches = NEW_TABLE(TtStubSwitch),
        .traces = NEW_TABLE(TtAreaSpan),
    };
    tt_plan_builder_append(builder, &(TtArea){0}, sizeof(TtArea));
}

void tt_plan_builder_append(TtPlanBuilder *builder, const void *bytes, gsize size) {
    g_byte_array_append(builder->area, bytes, size);
}

void tt_plan_builder_align(TtPlanBuilder *builder, guint alignment) {
    static const guint8 zeros[16];
    tt_plan_builder_append(builder, zeros, -builder->area->len % alignment);
}

void tt_plan_builder_set_32(TtPlanBuilder *builder, guint32 at, guint32 value) {
    memcpy(builder->area->data + at, &value, sizeof value);
}

guint32 tt_plan_builder_append_table(TtPlanBuilder *builder, GArray *rows, gsize field) {
    tt_plan_builder_align(builder, 8);
    TtPlanTable table = {builder->area->len, rows->len};
    memcpy(builder->area->data + field, &table, sizeof table);
    tt_plan_builder_append(builder, rows->data, (gsize)rows->len * g_array_get_element_size(rows));
    return table.offset;
}

void tt_plan_builder_append_slot(TtPlanBuilder *builder, guint32 slot) {
    guint32 offset = slot * sizeof(guint64);
    g_array_append_val(builder->slot_uses, builder->area->len);
    tt_plan_builder_append(builder, &offset, sizeof offset);
}

void tt_plan_builder_append_address(TtPlanBuilder *builder, guint64 address) {
    g_array_append_val(builder->addresses, builder->area->len);
    tt_plan_builder_append(builder, &address, sizeof address);
}

void tt_plan_builder_set_distance(TtPlanBuilder *builder, guint32 at, guint32 from,
                                  guint64 address) {
    g_array_append_val(builder->distances, at);
    tt_plan_builder_set_32(builder, at, address - from);
}

void tt_plan_builder_note_origin(TtPlanBuilder *builder, guint64 address, gboolean pushed) {
    TtOrigin origin = {builder->area->len,
                       (address - tt_elf_info(builder->elf)->start) * 2 + pushed};
    g_array_append_val(builder->origins, origin);
}

TtPlanPatch *tt_plan_builder_add_patch(TtPlanBuilder *builder, guint64 address, guint size) {
    TtPlanPatch patch = {.address = address, .size = size};
    // Padding may run on from one section into the next.
    for (guint i = 0; i < size; i++)
        patch.before[i] = patch.after[i] = *tt_elf_bytes(builder->elf, address + i, 1);
    g_array_append_val(builder->patches, patch);
    return &g_array_index(builder->patches, TtPlanPatch, builder->patches->len - 1);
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
                           .protection =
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

static TtPlan *pack(TtPlanBuilder *builder) {
    g_autoptr(GArray) spans = list_spans(builder->elf);
    TtPlan header = {.size = TT_PLAN_PAGE,
                     .start = tt_elf_info(builder->elf)->start,
                     .end = tt_elf_info(builder->elf)->end};
    const struct {
        TtPlanTable *table;
        GArray *rows;
    } tables[] = {
        {&header.area, (GArray *)builder->area},     {&header.distances, builder->distances},
        {&header.addresses, builder->addresses},     {&header.spans, spans},
        {&header.patches, builder->patches},         {&header.moves, builder->moves},
        {&header.plain_sites, builder->plain_sites},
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

TtPlan *tt_plan_builder_finish(TtPlanBuilder *builder) {
    tt_plan_builder_set_32(builder, offsetof(TtArea, size), builder->area->len);
    g_array_sort(builder->patches, tt_compare_addresses);
    TtPlan *plan = builder->patches->len ? pack(builder) : NULL;
    GArray *tables[] = {builder->distances, builder->addresses, builder->patches,
                        builder->moves,     builder->origins,   builder->slot_uses,
                        builder->switches,  builder->traces,    builder->plain_sites};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_unref(tables[i]);
    g_byte_array_unref(builder->area);
    return plan;
}
