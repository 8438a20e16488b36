// A trampoline is described as a frame of no size, whose caller is the function itself, stopped at
// the instruction that the copy stands for. The function's own rules and handlers then apply. One
// entry serves the whole area: its expressions search the table of origins.
#include "collector/host/patch/x86_64/unwind.h"

#include "collector/host/patch/x86_64/decode.h"

#include <dwarf.h>

enum { RIP = 16 };

#define PUT(bytes, ...)                                                                            \
    g_byte_array_append(bytes, (const guint8[]){__VA_ARGS__}, sizeof((const guint8[]){__VA_ARGS__}))

static void put_32(GByteArray *bytes, guint32 value) {
    g_byte_array_append(bytes, (const guint8 *)&value, sizeof value);
}

// Pushes the address that the module's `address` has once it is loaded.
static void put_address(TtPlanBuilder *builder, guint64 address) {
    PUT(builder->area, DW_OP_const8u);
    tt_plan_builder_append_address(builder, address);
}

static void put_area_address(TtPlanBuilder *builder) {
    // The runtime adjusts only distances to the module and addresses in it. The difference of the
    // two, for the same place, is the area's own address.
    guint64 start = tt_elf_info(builder->elf)->start;
    put_address(builder, start);
    PUT(builder->area, DW_OP_const4s);
    put_32(builder->area, 0);
    tt_plan_builder_set_distance(builder, builder->area->len - 4, 0, start);
    PUT(builder->area, DW_OP_minus);
}

// Leaves on the stack the `original` of the last origin at or before %rip: an unrolled bisection.
static void put_search(TtPlanBuilder *builder, guint32 table) {
    GByteArray *code = builder->area;
    put_area_address(builder);
    PUT(code, DW_OP_breg0 + RIP, 0, DW_OP_over, DW_OP_minus, DW_OP_swap, DW_OP_const4u);
    put_32(code, table);
    PUT(code, DW_OP_plus); // The offset of %rip in the area, and a row.
    for (guint count = builder->origins->len; count > 1; count -= count / 2) {
        guint32 step = count / 2 * sizeof(TtOrigin);
        PUT(code, DW_OP_over, DW_OP_over, DW_OP_const4u);
        put_32(code, step);
        PUT(code, DW_OP_plus, DW_OP_deref_size, 4, DW_OP_ge, DW_OP_const4u);
        put_32(code, step);
        PUT(code, DW_OP_mul, DW_OP_plus);
    }
    PUT(code, DW_OP_plus_uconst, offsetof(TtOrigin, original), DW_OP_deref_size, 4);
}

// An expression's length comes before it, here always as two bytes of LEB128.
static guint32 begin_expression(TtPlanBuilder *builder) {
    PUT(builder->area, 0, 0);
    return builder->area->len;
}

static void end_expression(TtPlanBuilder *builder, guint32 start) {
    guint32 length = builder->area->len - start;
    builder->area->data[start - 2] = 0x80 | (length & 0x7F);
    builder->area->data[start - 1] = length >> 7;
}

static void put_rules(TtPlanBuilder *builder, guint32 table) {
    GByteArray *code = builder->area;
    PUT(code, DW_CFA_def_cfa_expression);
    guint32 start = begin_expression(builder);
    put_search(builder, table);
    PUT(code, DW_OP_lit1, DW_OP_and, DW_OP_lit3, DW_OP_shl, DW_OP_breg0 + TT_DWARF_RSP, 0,
        DW_OP_plus);
    end_expression(builder, start);

    // An unwinder looks up a return address minus one.
    PUT(code, DW_CFA_val_expression, RIP);
    start = begin_expression(builder);
    put_search(builder, table);
    PUT(code, DW_OP_lit1, DW_OP_shr);
    put_address(builder, tt_elf_info(builder->elf)->start + 1);
    PUT(code, DW_OP_plus);
    end_expression(builder, start);
}

static void end_entry(TtPlanBuilder *builder, guint32 start) {
    tt_plan_builder_align(builder, 8); // With DW_CFA_nop.
    tt_plan_builder_set_32(builder, start, builder->area->len - start - 4);
}

// Begins the entry for the area's bytes from `start` to `end`, and returns where it is.
static guint32 begin_entry(TtPlanBuilder *builder, guint32 common, guint32 start, guint32 end) {
    GByteArray *code = builder->area;
    guint32 entry = code->len;
    put_32(code, 0);
    put_32(code, code->len - common);
    put_32(code, start - code->len);
    put_32(code, end - start);
    PUT(code, 0);
    return entry;
}

void tt_plan_builder_append_unwind_table(TtPlanBuilder *builder, guint32 functions) {
    const guint8 encoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
    GByteArray *code = builder->area;
    guint32 end = code->len;
    guint32 table =
        tt_plan_builder_append_table(builder, builder->origins, offsetof(TtArea, origins));

    // The common rules are those of any function's entry, which is all that a library call needs.
    guint32 common = code->len;
    PUT(code, 0, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, -8 & 0x7F, RIP, 1, encoding);
    PUT(code, DW_CFA_def_cfa, TT_DWARF_RSP, 8, DW_CFA_offset | RIP, 1);
    end_entry(builder, common);
    guint32 first = begin_entry(builder, common, 0, functions);
    end_entry(builder, first);
    guint32 second = begin_entry(builder, common, functions, end);
    put_rules(builder, table);
    end_entry(builder, second);
    put_32(code, 0);

    guint32 header = code->len;
    tt_plan_builder_set_32(builder, offsetof(TtArea, functions), functions);
    tt_plan_builder_set_32(builder, offsetof(TtArea, frames), header);
    PUT(code, 1, encoding, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4);
    put_32(code, common - code->len);
    const guint32 index[] = {2, -header, first - header, functions - header, second - header};
    tt_plan_builder_append(builder, index, sizeof index);
}
