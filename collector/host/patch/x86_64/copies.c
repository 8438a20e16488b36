#include "collector/host/patch/x86_64/copies.h"

#include "collector/host/patch/x86_64/caches.h"
#include "collector/protocol/stubs.h"

enum { LOAD = 0x8B, LOAD_ADDRESS = 0x8D, BOUND_PREFIX = 0xF2 };

// The middle field of a ModRM byte names a register, or says what the opcode 0xFF does.
enum { MODRM_MIDDLE = 7 << 3, MIDDLE_FOR_R11 = 3 << 3, INDIRECT_JUMP = 4 << 3 };
enum { REX = 0x40, REX_FOR_R11 = 0x4C, REX_OF_OPERAND = 0x03 };

static void put_branch(TtEmitter *emitter, const char *opcode, gsize size, TtBranch branch) {
    tt_emit_to_area(emitter, opcode, size, 0);
    branch.field = tt_emitter_here(emitter) - 4;
    g_array_append_val(emitter->branches, branch);
}

void tt_emit_exit(TtEmitter *emitter) {
    tt_emit_to_area(emitter, "\xFF\x25", 2, offsetof(TtArea, exit));
}

const TtImport *tt_emitter_wrapped_import(const TtEmitter *emitter,
                                          const TtInstruction *instruction) {
    const TtImport *import = instruction->traits & TT_INSTRUCTION_RELATIVE
                                 ? tt_code_map_import(emitter->map, instruction->target)
                                 : NULL;
    return import && import->trampoline ? import : NULL;
}

// Leaves out its first `skip` bytes, and returns where it would have begun.
static guint32 put_copy(TtEmitter *emitter, const TtInstruction *instruction, guint skip) {
    guint32 start = tt_emitter_here(emitter) - skip;
    tt_emit(emitter, instruction->bytes + skip, instruction->end - instruction->address - skip);
    if (instruction->traits & TT_INSTRUCTION_RELATIVE)
        tt_plan_builder_set_distance(&emitter->builder, start + instruction->field,
                                     tt_emitter_here(emitter), instruction->target);
    return start;
}

// Makes a jump of an indirect call.
static void put_indirect_jump(TtEmitter *emitter, const TtInstruction *instruction) {
    guint32 start = put_copy(emitter, instruction, instruction->bytes[0] == BOUND_PREFIX);
    guint8 *modrm = &emitter->builder.area->data[start + instruction->modrm_at];
    *modrm = (guint8)((*modrm & ~MODRM_MIDDLE) | INDIRECT_JUMP);
}

// Loads the operand of an indirect jump into %r11.
static void put_target_load(TtEmitter *emitter, const TtInstruction *jump) {
    const guint8 *prefixes = jump->bytes + (jump->bytes[0] == BOUND_PREFIX);
    const guint8 *opcode = jump->bytes + jump->modrm_at - 1;
    gboolean has_rex = opcode > prefixes && (opcode[-1] & 0xF0) == REX;
    const guint8 load[] = {REX_FOR_R11 | (has_rex ? opcode[-1] & REX_OF_OPERAND : 0), LOAD,
                           (opcode[1] & ~MODRM_MIDDLE) | MIDDLE_FOR_R11};
    tt_emit(emitter, prefixes, opcode - has_rex - prefixes);
    tt_emit(emitter, load, sizeof load);
    put_copy(emitter, jump, jump->modrm_at + 1);
}

void tt_emit_counted_jump(TtEmitter *emitter, const TtCallSite *site) {
    TtPlanBuilder *builder = &emitter->builder;
    TtInstruction jump;
    tt_code_map_decode(emitter->map, site->address, &jump);
    tt_plan_builder_note_origin(builder, site->address, FALSE);
    TT_EMIT(emitter, TT_SAVE_R11);
    tt_plan_builder_note_origin(builder, site->address, FALSE); // A fault here is the jump's own.
    if (site->slot)
        tt_emit_to_module(emitter, "\x4C\x8B\x1D", 3, site->slot);
    else
        put_target_load(emitter, &jump);
    tt_emit_target_cache(emitter, &jump);
}

// Appends a jump to wherever a call or a jump leads.
static void put_transfer(TtEmitter *emitter, const TtInstruction *instruction) {
    const TtCallSite *site = tt_code_map_call_site(emitter->map, instruction->address);
    const TtImport *import = tt_emitter_wrapped_import(emitter, instruction);
    if (site && !site->callee && !site->import)
        tt_emit_counted_jump(emitter, site);
    else if (site || tt_is_direct(instruction))
        put_branch(emitter, "\xE9", 1,
                   (TtBranch){instruction->address, instruction->target, 0,
                              instruction->flow == TT_FLOW_CALL});
    else if (import)
        tt_emit_to_area(emitter, "\xE9", 1, import->way_in);
    else
        put_indirect_jump(emitter, instruction);
}

// The callee must find the original return address. A real call comes first all the same: without
// it the processor would mispredict not just this return, but every later one up the stack.
static void put_call(TtEmitter *emitter, const TtInstruction *instruction) {
    TtPlanBuilder *builder = &emitter->builder;
    tt_emit_to_area(emitter, "\xE8", 1, tt_emitter_here(emitter) + 5 + 8);
    guint32 word = tt_emitter_here(emitter);
    tt_plan_builder_append_address(builder, instruction->end);
    tt_plan_builder_note_origin(builder, instruction->address, TRUE);
    tt_emit(emitter, "\x48\x8D\x64\x24\x08", 5); // lea 8(%rsp), %rsp
    tt_plan_builder_note_origin(builder, instruction->address, FALSE);
    tt_emit_to_area(emitter, "\xFF\x35", 2, word); // push word(%rip)
    tt_plan_builder_note_origin(builder, instruction->address, TRUE);
    put_transfer(emitter, instruction);
}

static gboolean is_among(const GArray *addresses, guint64 address) {
    const guint64 *rows = (const guint64 *)addresses->data;
    guint at = tt_rows_below(rows, addresses->len, sizeof *rows, address);
    return at < addresses->len && rows[at] == address;
}

// Returns whether the code after it is reached.
static gboolean put_instruction(TtEmitter *emitter, const TtCodeRange *range,
                                const TtInstruction *instruction) {
    if (instruction->flow == TT_FLOW_NOP ||
        tt_marks(emitter->map, instruction->address) & TT_MARK_MCOUNT)
        return TRUE;
    tt_plan_builder_note_origin(&emitter->builder, instruction->address, FALSE);
    if (instruction->flow == TT_FLOW_CALL) {
        put_call(emitter, instruction);
    } else if (instruction->flow == TT_FLOW_RETURN && range->traits & TT_RANGE_RETURNS_PATCHED) {
        tt_emit_exit(emitter);
    } else if (instruction->flow == TT_FLOW_JUMP) {
        put_transfer(emitter, instruction);
    } else if (instruction->flow == TT_FLOW_BRANCH) {
        const char opcode[] = {0x0F, (char)(0x80 | (instruction->opcode & 0xF))};
        put_branch(emitter, opcode, 2,
                   (TtBranch){instruction->address, instruction->target, 0, FALSE});
    } else if (instruction->traits & TT_INSTRUCTION_LOAD &&
               is_among(emitter->map->import_sites, instruction->address)) {
        const guint8 opcode[] = {instruction->bytes[0], LOAD_ADDRESS, instruction->bytes[2]};
        tt_emit_to_area(emitter, (const char *)opcode, 3,
                        tt_emitter_wrapped_import(emitter, instruction)->way_in);
    } else {
        put_copy(emitter, instruction, 0);
    }
    return instruction->flow != TT_FLOW_CALL && !tt_ends_flow(instruction);
}

static void put_jump_back(TtEmitter *emitter, const TtCodeRange *range, guint64 from) {
    tt_plan_builder_note_origin(&emitter->builder, from, FALSE);
    if (from == range->end) { // It runs on into the next function.
        put_branch(emitter, "\xE9", 1, (TtBranch){from - 1, from, 0, FALSE});
    } else if (is_among(emitter->map->intercepts, from)) {
        tt_emit_to_module(emitter, "\x48\x8D\x0D", 3, from); // lea
        tt_emit_to_area(emitter, "\xFF\x25", 2, offsetof(TtArea, system_call));
    } else {
        tt_emit_to_module(emitter, "\xE9", 1, from);
    }
}

guint32 tt_emit_copies(TtEmitter *emitter, const TtCodeRange *range, guint64 from, guint64 to,
                       gboolean is_move) {
    gboolean flows = TRUE;
    guint32 moved_end = tt_emitter_here(emitter);
    TtInstruction instruction;
    for (; from < to; from = instruction.end) {
        tt_code_map_decode(emitter->map, from, &instruction);
        gboolean is_moved = from < range->moved_end || tt_marks(emitter->map, from) & TT_MARK_MOVED;
        if (is_move && is_moved)
            g_array_append_vals(emitter->builder.moves,
                                &(TtPlanMove){from, tt_emitter_here(emitter)}, 1);
        flows = put_instruction(emitter, range, &instruction);
        moved_end = is_moved ? tt_emitter_here(emitter) : moved_end;
    }
    if (flows && !(range->trace.next && to == range->trace.end))
        put_jump_back(emitter, range, from);
    return moved_end;
}

guint32 tt_emitter_destination(const TtEmitter *emitter, TtBranch branch) {
    const TtCodeMap *map = emitter->map;
    const TtCallSite *site = tt_code_map_call_site(map, branch.from);
    if (site)
        return site->stub;
    if (map->loader_hook && branch.target == map->loader_hook)
        return emitter->loader_hook;
    guint marks = tt_marks(map, branch.target);
    const TtCodeRange *range =
        marks & (TT_MARK_MOVED | TT_MARK_ENTRY) ? tt_code_map_range_at(map, branch.target) : NULL;
    if (!range || range->way == TT_WAY_NONE)
        return 0;
    if (branch.call || !tt_code_map_is_loop(map, range, branch.from, branch.target))
        return branch.target == range->address ? range->way_in : 0;
    if (!(marks & TT_MARK_MOVED))
        return 0;
    const GArray *moves = emitter->builder.moves;
    guint row = tt_rows_below(moves->data, moves->len, sizeof(TtPlanMove), branch.target);
    return g_array_index(moves, TtPlanMove, row).copy;
}

void tt_emitter_link(TtEmitter *emitter) {
    for (guint i = 0; i < emitter->branches->len; i++) {
        TtBranch branch = g_array_index(emitter->branches, TtBranch, i);
        guint32 copy = tt_emitter_destination(emitter, branch), end = branch.field + 4;
        if (copy)
            tt_plan_builder_set_32(&emitter->builder, branch.field, copy - end);
        else
            tt_plan_builder_set_distance(&emitter->builder, branch.field, end, branch.target);
    }
}
