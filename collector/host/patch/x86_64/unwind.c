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
static void put_address(TtDraft *draft, guint64 address) {
    PUT(draft->area, DW_OP_const8u);
    tt_draft_append_address(draft, address);
}

static void put_area_address(TtDraft *draft) {
    // The runtime adjusts only distances to the module and addresses in it. The difference of the
    // two, for the same place, is the area's own address.
    guint64 start = tt_elf_info(draft->elf)->start;
    put_address(draft, start);
    PUT(draft->area, DW_OP_const4s);
    put_32(draft->area, 0);
    tt_draft_set_distance(draft, draft->area->len - 4, 0, start);
    PUT(draft->area, DW_OP_minus);
}

// Leaves on the stack the `original` of the last origin at or before %rip: an unrolled bisection.
static void put_search(TtDraft *draft, guint32 table) {
    GByteArray *code = draft->area;
    put_area_address(draft);
    PUT(code, DW_OP_breg0 + RIP, 0, DW_OP_over, DW_OP_minus, DW_OP_swap, DW_OP_const4u);
    put_32(code, table);
    PUT(code, DW_OP_plus); // The offset of %rip in the area, and a row.
    for (guint count = draft->origins->len; count > 1; count -= count / 2) {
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
static guint32 begin_expression(TtDraft *draft) {
    PUT(draft->area, 0, 0);
    return draft->area->len;
}

static void end_expression(TtDraft *draft, guint32 start) {
    guint32 length = draft->area->len - start;
    draft->area->data[start - 2] = 0x80 | (length & 0x7F);
    draft->area->data[start - 1] = length >> 7;
}

static void put_rules(TtDraft *draft, guint32 table) {
    GByteArray *code = draft->area;
    PUT(code, DW_CFA_def_cfa_expression);
    guint32 start = begin_expression(draft);
    put_search(draft, table);
    PUT(code, DW_OP_lit1, DW_OP_and, DW_OP_lit3, DW_OP_shl, DW_OP_breg0 + TT_DWARF_RSP, 0,
        DW_OP_plus);
    end_expression(draft, start);

    // An unwinder looks up a return address minus one.
    PUT(code, DW_CFA_val_expression, RIP);
    start = begin_expression(draft);
    put_search(draft, table);
    PUT(code, DW_OP_lit1, DW_OP_shr);
    put_address(draft, tt_elf_info(draft->elf)->start + 1);
    PUT(code, DW_OP_plus);
    end_expression(draft, start);
}

static void end_entry(TtDraft *draft, guint32 start) {
    tt_draft_align(draft, 8); // With DW_CFA_nop.
    tt_draft_set_32(draft, start, draft->area->len - start - 4);
}

// Begins the entry for the area's bytes from `start` to `end`, and returns where it is.
static guint32 begin_entry(TtDraft *draft, guint32 common, guint32 start, guint32 end) {
    GByteArray *code = draft->area;
    guint32 entry = code->len;
    put_32(code, 0);
    put_32(code, code->len - common);
    put_32(code, start - code->len);
    put_32(code, end - start);
    PUT(code, 0);
    return entry;
}

void tt_draft_append_unwind_table(TtDraft *draft, guint32 functions) {
    const guint8 encoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
    GByteArray *code = draft->area;
    guint32 end = code->len;
    tt_draft_align(draft, 8);
    guint32 table = code->len;
    tt_draft_append(draft, draft->origins->data, draft->origins->len * sizeof(TtOrigin));

    // The common rules are those of any function's entry, which is all that a library call needs.
    guint32 common = code->len;
    PUT(code, 0, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, -8 & 0x7F, RIP, 1, encoding);
    PUT(code, DW_CFA_def_cfa, TT_DWARF_RSP, 8, DW_CFA_offset | RIP, 1);
    end_entry(draft, common);
    guint32 first = begin_entry(draft, common, 0, functions);
    end_entry(draft, first);
    guint32 second = begin_entry(draft, common, functions, end);
    put_rules(draft, table);
    end_entry(draft, second);
    put_32(code, 0);

    guint32 header = code->len;
    tt_draft_set_32(draft, offsetof(TtArea, functions), functions);
    tt_draft_set_32(draft, offsetof(TtArea, frames), header);
    PUT(code, 1, encoding, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4);
    put_32(code, common - code->len);
    const guint32 index[] = {2, -header, first - header, functions - header, second - header};
    tt_draft_append(draft, index, sizeof index);
}
