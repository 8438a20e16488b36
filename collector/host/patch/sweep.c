// Decodes all of a module's code once, and notes where it branches and how it uses the stack.
#include "collector/host/patch/survey.h"

// A compiler may put other instructions between the addition and the jump of a switch.
enum { SUM_REACH = 8 };

typedef struct {
    TtSurvey *survey;
    TtPiece *piece;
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
        !tt_elf_frame_rule(sweep->survey->elf, instruction->address, &sweep->rule))
        return !on_stack || (offset == sweep->depth && (sweep->straight || offset));
    return sweep->rule.base == (on_stack ? TT_DWARF_RSP : TT_DWARF_RBP) &&
           sweep->rule.offset == offset + 8;
}

static void note_stack(Sweep *sweep, const TtInstruction *instruction) {
    TtPiece *piece = sweep->piece;
    if (touches_return_address(sweep, instruction) ||
        (instruction->flow == TT_FLOW_RETURN && (instruction->immediate || sweep->moves_stack)))
        tt_mark(sweep->survey, piece->address, TT_MARK_SENSITIVE);
    if (instruction->traits & TT_INSTRUCTION_ON_STACK && instruction->displacement < 0)
        piece->traits |= TT_PIECE_RED_ZONE;
    sweep->has_frame |= (instruction->traits & TT_INSTRUCTION_SETS_FRAME) != 0;
    sweep->moves_stack |= instruction->traits & TT_INSTRUCTION_SETS_STACK && !sweep->deepest;
    if (!instruction->pushed)
        return;
    if (instruction->pushed > 0 && sweep->straight)
        piece->prologue = instruction->end - piece->address;
    sweep->depth += instruction->pushed;
    sweep->deepest = MAX(sweep->deepest, sweep->depth);
    if (sweep->depth >= 0 && sweep->depth < 64 * 8)
        sweep->depths |= (guint64)1 << (sweep->depth / 8);
}

static void note_flags(Sweep *sweep, const TtInstruction *instruction) {
    GArray *edges = sweep->survey->edges;
    if (instruction->traits & TT_INSTRUCTION_READS_FLAGS) {
        sweep->piece->traits |= sweep->flags_set ? 0 : TT_PIECE_NEEDS_FLAGS;
        TtEdgeOut *last = edges->len ? &g_array_index(edges, TtEdgeOut, edges->len - 1) : NULL;
        if (last && last->from == sweep->call)
            last->tested = MIN(instruction->address - sweep->call, G_MAXUINT8);
    }
    if (instruction->traits & TT_INSTRUCTION_SETS_FLAGS || instruction->flow != TT_FLOW_NEXT) {
        sweep->call = instruction->flow == TT_FLOW_CALL ? instruction->address : 0;
        sweep->flags_set = TRUE;
    }
}

static void note_counter(Sweep *sweep, const TtInstruction *instruction) {
    tt_mark(sweep->survey, instruction->address, TT_MARK_COUNTER);
    g_array_append_val(sweep->survey->sites, instruction->address);
    sweep->survey->has_counters = TRUE;
    if (instruction->address == sweep->piece->address)
        sweep->piece->traits |= TT_PIECE_PROLOGUE;
}

static void note_direct(Sweep *sweep, const TtInstruction *instruction) {
    TtSurvey *survey = sweep->survey;
    TtPiece *piece = sweep->piece;
    guint64 target = instruction->target;
    gboolean call = instruction->flow == TT_FLOW_CALL;
    gboolean inside = target >= piece->address && target < piece->end;
    if (call && tt_marks(survey, target) & TT_MARK_COUNTER_PLT) {
        note_counter(sweep, instruction);
    } else if (inside && call && target != piece->address) {
        piece->traits |= TT_PIECE_CALLS_INSIDE;
        tt_mark(survey, target, TT_MARK_PINNED);
    } else if (inside && !call &&
               (target != piece->address || !(piece->traits & TT_PIECE_PROLOGUE))) {
        tt_mark(survey, target, TT_MARK_LOCAL);
    } else {
        TtEdgeOut edge = {target, instruction->address, sweep->index, instruction->flow, 0};
        g_array_append_val(survey->edges, edge);
        piece->traits |= call ? 0 : TT_PIECE_LEAVES | TT_PIECE_JUMPS_AWAY;
    }
}

static void note_indirect(Sweep *sweep, const TtInstruction *instruction) {
    gboolean jump = instruction->flow == TT_FLOW_JUMP;
    TtImport *import = instruction->traits & TT_INSTRUCTION_RELATIVE
                           ? tt_survey_import(sweep->survey, instruction->target)
                           : NULL;
    sweep->piece->traits |= jump ? TT_PIECE_LEAVES | TT_PIECE_JUMPS_AWAY : 0;
    if (import && import->counter && !jump && instruction->end - instruction->address == 6) {
        note_counter(sweep, instruction);
    } else if (import) {
        if (import->wanted && instruction->end - instruction->address == 6)
            g_array_append_val(sweep->survey->sites, instruction->address);
        if (import->sensitive && !import->wanted && jump)
            tt_mark(sweep->survey, sweep->piece->address, TT_MARK_SENSITIVE);
    } else if (jump) {
        gboolean computed =
            instruction->traits & TT_INSTRUCTION_REGISTER && sweep->since_sum < SUM_REACH;
        sweep->piece->traits |= TT_PIECE_INDIRECT | (computed ? TT_PIECE_COMPUTED : 0);
    }
}

static void note_address(Sweep *sweep, guint64 address) {
    tt_mark(sweep->survey, address, TT_MARK_PINNED);
    if (address >= sweep->piece->address && address < sweep->piece->end)
        sweep->piece->traits |= TT_PIECE_TAKES_LABEL;
}

static void note_operands(Sweep *sweep, const TtInstruction *instruction) {
    TtSurvey *survey = sweep->survey;
    TtTableUse use = {instruction->target, sweep->index, FALSE};
    const TtImport *import = instruction->traits & TT_INSTRUCTION_LOAD
                                 ? tt_survey_import(survey, instruction->target)
                                 : NULL;
    if (import && import->wanted)
        g_array_append_val(survey->sites, instruction->address);
    if (instruction->traits & TT_INSTRUCTION_RELATIVE) {
        if (instruction->traits & TT_INSTRUCTION_ADDRESS) {
            note_address(sweep, instruction->target);
            g_array_append_val(survey->tables, use);
        } else if (instruction->target - survey->start < survey->end - survey->start) {
            tt_survey_change(survey, instruction->target, instruction->target + 8, TT_MARK_DATA, 0);
        }
    } else if (sweep->absolute && instruction->traits & TT_INSTRUCTION_INDEXED) {
        use = (TtTableUse){instruction->displacement, sweep->index, TRUE};
        g_array_append_val(survey->tables, use);
    } else if (sweep->absolute && instruction->traits & TT_INSTRUCTION_ADDRESS) {
        note_address(sweep, instruction->displacement);
    }
    if (sweep->absolute && instruction->immediate)
        note_address(sweep, instruction->immediate);
}

static void note_instruction(Sweep *sweep, const TtInstruction *instruction) {
    TtPiece *piece = sweep->piece;
    gboolean filler = instruction->flow == TT_FLOW_NOP || instruction->flow == TT_FLOW_TRAP;
    tt_mark(sweep->survey, instruction->address, TT_MARK_START);
    if (filler && sweep->after_end)
        g_array_append_val(sweep->survey->padding, instruction->address);
    sweep->after_end = tt_ends_flow(instruction);
    if (filler)
        return;
    // A call that comes last in a function does not return.
    sweep->flows = !tt_ends_flow(instruction) && instruction->flow != TT_FLOW_CALL;
    if (instruction->address == piece->address) {
        piece->traits |= instruction->traits & TT_INSTRUCTION_LANDING ? TT_PIECE_LANDING : 0;
        if (instruction->traits & TT_INSTRUCTION_LANDING || instruction->pushed > 0)
            piece->traits |= TT_PIECE_PROLOGUE;
    }
    piece->traits |= tt_is_system_call(instruction) ? TT_PIECE_SYSTEM_CALL : 0;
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
        piece->traits |= TT_PIECE_LEAVES;
    if (instruction->flow == TT_FLOW_RETURN)
        g_array_append_val(sweep->survey->returns, instruction->address);
    if (tt_ends_flow(instruction) && sweep->depth <= 0)
        sweep->depth = sweep->deepest;
}

// What may be data is never changed, and neither is anything that it seems to lead to.
static void distrust(TtSurvey *survey, guint edges, guint sites, guint padding) {
    for (guint i = edges; i < survey->edges->len; i++)
        tt_mark(survey, g_array_index(survey->edges, TtEdgeOut, i).target, TT_MARK_PINNED);
    g_array_set_size(survey->edges, edges);
    g_array_set_size(survey->sites, sites);
    g_array_set_size(survey->padding, padding);
}

// Sweeps a piece, or the gap between two if it has no function.
static void sweep_range(Sweep *sweep, const TtElfSection *section, TtPiece *piece, guint32 index) {
    TtSurvey *survey = sweep->survey;
    guint edges = survey->edges->len, sites = survey->sites->len, padding = survey->padding->len;
    piece->traits |= sweep->flows ? TT_PIECE_FALLEN_INTO : 0;
    *sweep = (Sweep){survey,
                     piece,
                     index,
                     sweep->absolute,
                     sweep->flows,
                     sweep->after_end,
                     .straight = TRUE,
                     .since_sum = SUM_REACH,
                     .depths = 1};
    for (guint64 at = piece->address; at < piece->end;) {
        TtInstruction instruction;
        if (!tt_decode_instruction(survey->decoder, section->bytes + (at - section->address),
                                   piece->end - at, at, &instruction)) {
            piece->traits |= TT_PIECE_UNDECODABLE;
            sweep->after_end = FALSE;
            at++;
            continue;
        }
        note_instruction(sweep, &instruction);
        if (!piece->function && instruction.flow != TT_FLOW_NOP && instruction.flow != TT_FLOW_TRAP)
            piece->traits |= TT_PIECE_UNDECODABLE;
        at = instruction.end;
    }
    piece->traits |= sweep->flows ? TT_PIECE_RUNS_ON : 0;
    if (piece->traits & TT_PIECE_UNDECODABLE) {
        sweep->flows = FALSE;
        // The filler that directly follows a function is still good.
        gboolean leading = !piece->function && survey->padding->len > padding &&
                           g_array_index(survey->padding, guint64, padding) == piece->address;
        distrust(survey, edges, sites, padding + leading);
    }
}

static void sweep_section(TtSurvey *survey, const TtElfSection *section) {
    Sweep sweep = {survey, .absolute = !tt_elf_info(survey->elf)->position_independent};
    guint64 at = section->address, end = section->address + section->size;
    guint next = tt_rows_below(survey->pieces->data, survey->pieces->len, sizeof(TtPiece), at);
    while (at < end) {
        TtPiece gap = {at,
                       .end = next < survey->pieces->len ? tt_piece(survey, next)->address : end};
        gap.end = MIN(gap.end, end);
        if (gap.end > at)
            sweep_range(&sweep, section, &gap, G_MAXUINT32);
        if (gap.end == end || tt_piece(survey, next)->end > end)
            break;
        sweep_range(&sweep, section, tt_piece(survey, next), next);
        at = tt_piece(survey, next++)->end;
    }
}

// A PLT entry is one more jump through its import's slot.
static void sweep_plt(TtSurvey *survey) {
    guint count;
    const TtElfFunction *functions = tt_elf_functions(survey->elf, &count);
    for (guint i = 0; i < count; i++) {
        guint64 jump, entry = functions[i].address;
        TtImport *import =
            functions[i].flags & TT_ELF_PLT
                ? tt_survey_import(survey, tt_elf_plt_slot(survey->elf, entry, &jump))
                : NULL;
        if (!import)
            continue;
        tt_mark(survey, entry,
                TT_MARK_ENTRY | (import->sensitive && !import->wanted ? TT_MARK_SENSITIVE : 0) |
                    (import->counter ? TT_MARK_COUNTER_PLT : 0));
        if (import->wanted)
            g_array_append_val(survey->sites, jump);
    }
}

void tt_survey_sweep(TtSurvey *survey) {
    sweep_plt(survey);
    guint count;
    const TtElfSection *sections = tt_elf_sections(survey->elf, &count);
    for (guint i = 0; i < count; i++)
        if (sections[i].executable && !tt_elf_is_plt(&sections[i]))
            sweep_section(survey, &sections[i]);
    for (guint i = 0; i < survey->edges->len; i++) {
        const TtEdgeOut *edge = &g_array_index(survey->edges, TtEdgeOut, i);
        tt_mark(survey, edge->target,
                TT_MARK_FOREIGN | (edge->flow == TT_FLOW_CALL ? TT_MARK_CALLED : 0) |
                    (edge->flow == TT_FLOW_JUMP ? TT_MARK_JUMPED : 0));
    }
}
