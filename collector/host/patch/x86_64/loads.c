// Finds the library calls that go through a register.
//
// LLVM loads a function's address from the GOT once for several calls. Such a load can give the
// trampoline's address instead, if the value is never stored, compared or passed on, or if the
// language does not care.
#include "collector/host/patch/code-map.h"

#include "data/demangle/demangle.h"

#include <Zydis/Zydis.h>

enum { MOST_STEPS = 4096 };

typedef enum { UNUSED, CALLED, OVERWRITTEN, ESCAPES } Use;

typedef struct {
    const TtCodeMap *map;
    const TtCodeRange *range;
    ZydisDecoder decoder;
    ZydisRegister holder;
    GArray *pending;
    GHashTable *seen;
    gboolean called;
} Trace;

static gboolean is_holder(const Trace *trace, ZydisRegister part) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part) == trace->holder;
}

static Use use_by_operands(const Trace *trace, const TtInstruction *instruction) {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&trace->decoder, instruction->bytes,
                                             instruction->end - instruction->address, &decoded,
                                             operands)))
        return ESCAPES;
    guint reads = 0, writes = 0;
    for (const ZydisDecodedOperand *at = operands; at < operands + decoded.operand_count; at++) {
        if (at->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (is_holder(trace, at->mem.base) || is_holder(trace, at->mem.index)))
            return ESCAPES;
        if (at->type != ZYDIS_OPERAND_TYPE_REGISTER || !is_holder(trace, at->reg.value))
            continue;
        reads += (at->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
        writes += at->actions & ZYDIS_OPERAND_ACTION_WRITE && at->size >= 32;
    }
    if (reads && instruction->traits & TT_INSTRUCTION_REGISTER)
        return CALLED;
    if (writes && (!reads || (reads == 2 && decoded.mnemonic == ZYDIS_MNEMONIC_XOR)))
        return OVERWRITTEN;
    return reads ? ESCAPES : UNUSED;
}

static gboolean survives_calls(ZydisRegister holder) {
    return tt_register_survives_calls(holder - ZYDIS_REGISTER_RAX);
}

static void reach(Trace *trace, guint64 address) {
    if (g_hash_table_add(trace->seen, GSIZE_TO_POINTER(address)))
        g_array_append_val(trace->pending, address);
}

// Returns FALSE if the value may escape at this instruction; otherwise queues what follows it.
static gboolean step(Trace *trace, const TtInstruction *instruction) {
    Use use = instruction->flow == TT_FLOW_NOP ? UNUSED : use_by_operands(trace, instruction);
    if (use == ESCAPES || use == OVERWRITTEN)
        return use == OVERWRITTEN;
    trace->called |= use == CALLED;
    gboolean kept = survives_calls(trace->holder);
    if (instruction->flow == TT_FLOW_CALL && !kept)
        return use == CALLED;
    if (instruction->flow == TT_FLOW_RETURN || (instruction->flow == TT_FLOW_JUMP && use == CALLED))
        return use == CALLED;
    if (instruction->flow == TT_FLOW_JUMP && !tt_is_direct(instruction)) {
        for (guint64 at = trace->range->address + 1; at < trace->range->end; at++)
            if (tt_marks(trace->map, at) & TT_MARK_PINNED)
                reach(trace, at);
        return kept && trace->range->traits & TT_RANGE_HAS_TABLE;
    }
    if (tt_is_direct(instruction) && instruction->flow != TT_FLOW_CALL)
        reach(trace, instruction->target);
    if (!tt_ends_flow(instruction) && instruction->flow != TT_FLOW_TRAP &&
        instruction->end != trace->range->end)
        reach(trace, instruction->end);
    return TRUE;
}

static gboolean is_only_called(Trace *trace, const TtInstruction *load) {
    trace->holder = ZYDIS_REGISTER_RAX + tt_loaded_register(load);
    // Any other register may hold an argument of the very call that goes through it.
    if (!survives_calls(trace->holder) && trace->holder != ZYDIS_REGISTER_RAX &&
        trace->holder != ZYDIS_REGISTER_R11)
        return FALSE;
    trace->range = tt_code_map_range_at(trace->map, load->address);
    trace->called = FALSE;
    g_array_set_size(trace->pending, 0);
    g_hash_table_remove_all(trace->seen);
    reach(trace, load->end);
    for (guint i = 0; i < trace->pending->len; i++) {
        TtInstruction instruction;
        guint64 at = g_array_index(trace->pending, guint64, i);
        if (i == MOST_STEPS || at < trace->range->address || at >= trace->range->end ||
            !tt_code_map_decode(trace->map, at, &instruction) || !step(trace, &instruction))
            return FALSE;
    }
    return trace->called;
}

// Short of registers, rustc keeps the address of memcpy or bcmp on the stack or in a register for
// arguments. That cannot be followed, but Rust does not promise that a function has one address.
static gboolean is_rusts_own(const TtCodeMap *map, const TtInstruction *load) {
    const TtImport *import = tt_code_map_import(map, load->target);
    const TtCodeRange *range = tt_code_map_range_at(map, load->address);
    return import && import->is_intrinsic && range->function &&
           tt_symbol_is_rusts(range->function->symbol);
}

void tt_code_map_sift_loads(TtCodeMap *map) {
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Trace trace = {.map = map, .pending = pending, .seen = seen};
    ZydisDecoderInit(&trace.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    guint64 *sites = (guint64 *)map->import_sites->data;
    guint kept = 0;
    for (guint i = 0; i < map->import_sites->len; i++) {
        TtInstruction site;
        tt_code_map_decode(map, sites[i], &site);
        if (!(site.traits & TT_INSTRUCTION_LOAD) || is_rusts_own(map, &site) ||
            is_only_called(&trace, &site))
            sites[kept++] = sites[i];
    }
    g_array_set_size(map->import_sites, kept);
    g_array_sort(map->import_sites, tt_compare_addresses);
}
