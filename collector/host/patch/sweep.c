// Decodes all of a module's code once, and notes where it branches and how it uses the stack.
#include "collector/host/patch/code-map.h"

// A compiler may put other instructions between the addition and the jump of a switch.
enum { SUM_REACH = 8 };

typedef struct {
    TtCodeMap *map;
    TtCodeRange *range;
    guint32 index;
    gboolean absolute; // The module's addresses may stand in its code as plain numbers.

    gboolean flows;     // The last instruction that was not filler goes on to the next.
    gboolean after_end; // The last instruction of all does not.
    gboolean straight;  // There has been no jump or call yet.
    gboolean flags_set, has_frame;
    gboolean moves_stack; // Before it has saved anything there, as an alloca() of its own does.
    guint64 call;         // Where the last instruction to change the flags is, if that is a call.
    guint since_sum;
    // The stack's depth if the code ran from top to bottom, and every value that this has had.
    gint64 depth, deepest;
    guint64 depths;
    TtElfFrameRule rule;
} Sweep;

static gboolean was_depth(const Sweep *sweep, gint64 depth) {
    return depth == sweep->depth || depth == sweep->deepest ||
           (depth >= 0 && depth < 64 * 8 && depth % 8 == 0 && sweep->depths >> (depth / 8) & 1);
}

// Guesses cheaply from the depth, and then lets the unwind table decide, where there is one.
static gboolean touches_return_address(Sweep *sweep, const TtInstruction *instruction) {
    gboolean pops = instruction->pushed == -8 && instruction->opcode != 0x83;
    gboolean on_stack =
        instruction->traits & TT_INSTRUCTION_ON_STACK || (pops && sweep->straight && !sweep->depth);
    gint64 offset = instruction->displacement;
    if (instruction->traits & TT_INSTRUCTION_ADDRESS ||
        !(on_stack
              ? was_depth(sweep, offset)
              : instruction->traits & TT_INSTRUCTION_ON_FRAME && sweep->has_frame && offset == 8))
        return FALSE;
    if (instruction->address >= sweep->rule.end &&
        !tt_elf_frame_rule(sweep->map->elf, instruction->address, &sweep->rule))
        return !on_stack || (offset == sweep->depth && (sweep->straight || offset));
    return sweep->rule.base == (on_stack ? TT_DWARF_RSP : TT_DWARF_RBP) &&
           sweep->rule.offset == offset + 8;
}

static void note_stack(Sweep *sweep, const TtInstruction *instruction) {
    TtCodeRange *range = sweep->range;
    if (touches_return_address(sweep, instruction) ||
        (instruction->flow == TT_FLOW_RETURN && (instruction->immediate || sweep->moves_stack)))
        tt_mark(sweep->map, range->address, TT_MARK_SENSITIVE);
    if (instruction->traits & TT_INSTRUCTION_ON_STACK && instruction->displacement < 0)
        range->traits |= TT_RANGE_RED_ZONE;
    sweep->has_frame |= (instruction->traits & TT_INSTRUCTION_SETS_FRAME) != 0;
    sweep->moves_stack |= instruction->traits & TT_INSTRUCTION_SETS_STACK && !sweep->deepest;
    if (!instruction->pushed)
        return;
    if (instruction->pushed > 0 && sweep->straight)
        range->prologue = instruction->end - range->address;
    sweep->depth += instruction->pushed;
    sweep->deepest = MAX(sweep->deepest, sweep->depth);
    if (sweep->depth >= 0 && sweep->depth < 64 * 8)
        sweep->depths |= (guint64)1 << (sweep->depth / 8);
}

static void note_flags(Sweep *sweep, const TtInstruction *instruction) {
    GArray *edges = sweep->map->edges;
    if (instruction->traits & TT_INSTRUCTION_READS_FLAGS) {
        sweep->range->traits |= sweep->flags_set ? 0 : TT_RANGE_NEEDS_FLAGS;
        TtEdgeOut *last = edges->len ? &g_array_index(edges, TtEdgeOut, edges->len - 1) : NULL;
        if (last && last->from == sweep->call)
            last->tested = MIN(instruction->address - sweep->call, G_MAXUINT8);
    }
    if (instruction->traits & TT_INSTRUCTION_SETS_FLAGS || instruction->flow != TT_FLOW_NEXT) {
        sweep->call = instruction->flow == TT_FLOW_CALL ? instruction->address : 0;
        sweep->flags_set = TRUE;
    }
}

static void note_mcount(Sweep *sweep, const TtInstruction *instruction) {
    tt_mark(sweep->map, instruction->address, TT_MARK_MCOUNT);
    g_array_append_val(sweep->map->import_sites, instruction->address);
    sweep->map->calls_mcount = TRUE;
    if (instruction->address == sweep->range->address)
        sweep->range->traits |= TT_RANGE_PROLOGUE;
}

static void note_direct(Sweep *sweep, const TtInstruction *instruction) {
    TtCodeMap *map = sweep->map;
    TtCodeRange *range = sweep->range;
    guint64 target = instruction->target;
    gboolean call = instruction->flow == TT_FLOW_CALL;
    gboolean inside = target >= range->address && target < range->end;
    if (call && tt_marks(map, target) & TT_MARK_MCOUNT_PLT) {
        note_mcount(sweep, instruction);
    } else if (inside && call && target != range->address) {
        range->traits |= TT_RANGE_CALLS_INSIDE;
        tt_mark(map, target, TT_MARK_PINNED);
    } else if (inside && !call &&
               (target != range->address || !(range->traits & TT_RANGE_PROLOGUE))) {
        tt_mark(map, target, TT_MARK_LOCAL);
    } else {
        TtEdgeOut edge = {target, instruction->address, sweep->index, instruction->flow, 0};
        g_array_append_val(map->edges, edge);
        range->traits |= call ? 0 : TT_RANGE_LEAVES | TT_RANGE_JUMPS_AWAY;
    }
}

static void note_indirect(Sweep *sweep, const TtInstruction *instruction) {
    gboolean jump = instruction->flow == TT_FLOW_JUMP;
    TtImport *import = instruction->traits & TT_INSTRUCTION_RELATIVE
                           ? tt_code_map_import(sweep->map, instruction->target)
                           : NULL;
    sweep->range->traits |= jump ? TT_RANGE_LEAVES | TT_RANGE_JUMPS_AWAY : 0;
    if (import && import->is_mcount && !jump && instruction->end - instruction->address == 6) {
        note_mcount(sweep, instruction);
    } else if (import) {
        if (instruction->end - instruction->address == 6)
            g_array_append_val(import->wanted ? sweep->map->import_sites : sweep->map->indirect,
                               instruction->address);
        if (import->sensitive && !import->wanted && jump)
            tt_mark(sweep->map, sweep->range->address, TT_MARK_SENSITIVE);
    } else if (jump) {
        gboolean computed =
            instruction->traits & TT_INSTRUCTION_REGISTER && sweep->since_sum < SUM_REACH;
        sweep->range->traits |= TT_RANGE_INDIRECT | (computed ? TT_RANGE_COMPUTED : 0);
        g_array_append_val(sweep->map->indirect, instruction->address);
    }
}

static void note_address(Sweep *sweep, guint64 address) {
    tt_mark(sweep->map, address, TT_MARK_PINNED);
    if (address >= sweep->range->address && address < sweep->range->end)
        sweep->range->traits |= TT_RANGE_TAKES_LABEL;
}

static void note_operands(Sweep *sweep, const TtInstruction *instruction) {
    TtCodeMap *map = sweep->map;
    TtTableUse use = {instruction->target, sweep->index, FALSE};
    const TtImport *import = instruction->traits & TT_INSTRUCTION_LOAD
                                 ? tt_code_map_import(map, instruction->target)
                                 : NULL;
    if (import && import->wanted)
        g_array_append_val(map->import_sites, instruction->address);
    if (instruction->traits & TT_INSTRUCTION_RELATIVE) {
        if (instruction->traits & TT_INSTRUCTION_ADDRESS) {
            note_address(sweep, instruction->target);
            g_array_append_val(map->tables, use);
        } else if (instruction->target - map->start < map->end - map->start) {
            tt_code_map_change(map, instruction->target, instruction->target + 8, TT_MARK_DATA, 0);
        }
    } else if (sweep->absolute && instruction->traits & TT_INSTRUCTION_INDEXED) {
        use = (TtTableUse){instruction->displacement, sweep->index, TRUE};
        g_array_append_val(map->tables, use);
    } else if (sweep->absolute && instruction->traits & TT_INSTRUCTION_ADDRESS) {
        note_address(sweep, instruction->displacement);
    }
    if (sweep->absolute && instruction->immediate)
        note_address(sweep, instruction->immediate);
}

static void note_instruction(Sweep *sweep, const TtInstruction *instruction) {
    TtCodeRange *range = sweep->range;
    gboolean filler = instruction->flow == TT_FLOW_NOP || instruction->flow == TT_FLOW_TRAP;
    tt_mark(sweep->map, instruction->address, TT_MARK_START);
    if (filler && sweep->after_end)
        g_array_append_val(sweep->map->padding, instruction->address);
    sweep->after_end = tt_ends_flow(instruction);
    if (filler)
        return;
    // A call that comes last in a function does not return.
    sweep->flows = !tt_ends_flow(instruction) && instruction->flow != TT_FLOW_CALL;
    if (instruction->address == range->address) {
        range->traits |= instruction->traits & TT_INSTRUCTION_LANDING ? TT_RANGE_LANDING : 0;
        if (instruction->traits & TT_INSTRUCTION_LANDING || instruction->pushed > 0)
            range->traits |= TT_RANGE_PROLOGUE;
    }
    range->traits |= tt_is_system_call(instruction) ? TT_RANGE_SYSTEM_CALL : 0;
    note_stack(sweep, instruction);
    note_flags(sweep, instruction);
    note_operands(sweep, instruction);
    sweep->since_sum = instruction->traits & TT_INSTRUCTION_SUM ? 0 : sweep->since_sum + 1;
    if (instruction->flow == TT_FLOW_NEXT)
        return;
    sweep->straight = FALSE;
    if (tt_is_direct(instruction))
        note_direct(sweep, instruction);
    else if (instruction->flow == TT_FLOW_CALL || instruction->flow == TT_FLOW_JUMP)
        note_indirect(sweep, instruction);
    else if (instruction->flow == TT_FLOW_RETURN)
        range->traits |= TT_RANGE_LEAVES;
    if (instruction->flow == TT_FLOW_RETURN)
        g_array_append_val(sweep->map->returns, instruction->address);
    if (tt_ends_flow(instruction) && sweep->depth <= 0)
        sweep->depth = sweep->deepest;
}

// What may be data is never changed, and neither is anything that it seems to lead to.
static void distrust(TtCodeMap *map, guint edges, guint sites, guint padding) {
    for (guint i = edges; i < map->edges->len; i++)
        tt_mark(map, g_array_index(map->edges, TtEdgeOut, i).target, TT_MARK_PINNED);
    g_array_set_size(map->edges, edges);
    g_array_set_size(map->import_sites, sites);
    g_array_set_size(map->padding, padding);
}

// Sweeps a range, or the gap between two if it has no function.
static void sweep_range(Sweep *sweep, const TtElfSection *section, TtCodeRange *range,
                        guint32 index) {
    TtCodeMap *map = sweep->map;
    guint edges = map->edges->len, sites = map->import_sites->len, padding = map->padding->len;
    range->traits |= sweep->flows ? TT_RANGE_FALLEN_INTO : 0;
    *sweep = (Sweep){map,
                     range,
                     index,
                     sweep->absolute,
                     sweep->flows,
                     sweep->after_end,
                     .straight = TRUE,
                     .since_sum = SUM_REACH,
                     .depths = 1};
    for (guint64 at = range->address; at < range->end;) {
        TtInstruction instruction;
        if (!tt_decode_instruction(map->decoder, section->bytes + (at - section->address),
                                   range->end - at, at, &instruction)) {
            range->traits |= TT_RANGE_UNDECODABLE;
            sweep->after_end = FALSE;
            at++;
            continue;
        }
        note_instruction(sweep, &instruction);
        if (!range->function && instruction.flow != TT_FLOW_NOP && instruction.flow != TT_FLOW_TRAP)
            range->traits |= TT_RANGE_UNDECODABLE;
        at = instruction.end;
    }
    range->traits |= sweep->flows ? TT_RANGE_RUNS_ON : 0;
    if (range->traits & TT_RANGE_UNDECODABLE) {
        sweep->flows = FALSE;
        // The filler that directly follows a function is still good.
        gboolean leading = !range->function && map->padding->len > padding &&
                           g_array_index(map->padding, guint64, padding) == range->address;
        distrust(map, edges, sites, padding + leading);
    }
}

static void sweep_section(TtCodeMap *map, const TtElfSection *section) {
    Sweep sweep = {map, .absolute = !tt_elf_info(map->elf)->position_independent};
    guint64 at = section->address, end = section->address + section->size;
    guint next = tt_rows_below(map->ranges->data, map->ranges->len, sizeof(TtCodeRange), at);
    while (at < end) {
        TtCodeRange gap = {at, .end = next < map->ranges->len ? tt_code_range(map, next)->address
                                                              : end};
        gap.end = MIN(gap.end, end);
        if (gap.end > at)
            sweep_range(&sweep, section, &gap, G_MAXUINT32);
        if (gap.end == end || tt_code_range(map, next)->end > end)
            break;
        sweep_range(&sweep, section, tt_code_range(map, next), next);
        at = tt_code_range(map, next++)->end;
    }
}

// A PLT entry is one more jump through its import's slot.
static void sweep_plt(TtCodeMap *map) {
    guint count;
    const TtElfFunction *functions = tt_elf_functions(map->elf, &count);
    for (guint i = 0; i < count; i++) {
        guint64 jump, entry = functions[i].address;
        TtImport *import = functions[i].flags & TT_ELF_PLT
                               ? tt_code_map_import(map, tt_elf_plt_slot(map->elf, entry, &jump))
                               : NULL;
        if (!import)
            continue;
        tt_mark(map, entry,
                TT_MARK_ENTRY | (import->sensitive && !import->wanted ? TT_MARK_SENSITIVE : 0) |
                    (import->is_mcount ? TT_MARK_MCOUNT_PLT : 0));
        if (import->wanted)
            g_array_append_val(map->import_sites, jump);
    }
}

void tt_code_map_sweep(TtCodeMap *map) {
    sweep_plt(map);
    guint count;
    const TtElfSection *sections = tt_elf_sections(map->elf, &count);
    for (guint i = 0; i < count; i++)
        if (sections[i].executable && !tt_elf_is_plt(&sections[i]))
            sweep_section(map, &sections[i]);
    for (guint i = 0; i < map->edges->len; i++) {
        const TtEdgeOut *edge = &g_array_index(map->edges, TtEdgeOut, i);
        tt_mark(map, edge->target,
                TT_MARK_FOREIGN | (edge->flow == TT_FLOW_CALL ? TT_MARK_CALLED : 0) |
                    (edge->flow == TT_FLOW_JUMP ? TT_MARK_JUMPED : 0));
    }
}
