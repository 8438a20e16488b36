// Finds room for a jump at each "ret" of a function, which then needs no return stub.
//
// That halves the jumps of a call, and leaves its return address alone. It is done only where every
// way out of the function is such a "ret", and it moves only instructions that cannot fault.
#include "collector/host/patch/survey.h"

enum {
    // A function that ends this soon after the jump at its entry moves whole.
    SHORT_REST = 32,
    MOST_RETURNS = 32,
};

static gboolean has_handlers(const TtSurvey *survey, const TtPiece *piece) {
    const TtElfFrame *frame = tt_elf_frame_at(survey->elf, piece->address);
    return frame && frame->handlers;
}

// An address taken within it could be that of data, unless it is a landing pad. Data below the
// stack pointer would still be needed after a "ret" that is a jump in disguise.
static gboolean is_self_contained(const TtSurvey *survey, const TtPiece *piece) {
    const guint traits = TT_PIECE_DESCRIBED | TT_PIECE_JUMPS_AWAY | TT_PIECE_TAKES_LABEL |
                         TT_PIECE_RED_ZONE | TT_PIECE_RUNS_ON | TT_PIECE_CLONES;
    if (piece->way != TT_WAY_JUMP || (piece->traits & traits) != TT_PIECE_DESCRIBED ||
        tt_marks(survey, piece->address) & TT_MARK_SENSITIVE)
        return FALSE;
    guint marks = 0;
    for (guint64 at = piece->address + 1; at < piece->end; at++) {
        guint here = tt_marks(survey, at);
        // A branch past a prefix runs instructions that were never decoded.
        if (here & TT_MARK_WAYS_IN && !(here & TT_MARK_START))
            return FALSE;
        marks |= here;
    }
    return !(marks & (TT_MARK_FOREIGN | TT_MARK_DATA)) &&
           (!(marks & TT_MARK_PINNED) || has_handlers(survey, piece));
}

static void decode_before(const TtSurvey *survey, const TtPiece *piece, guint64 address,
                          TtInstruction *instruction) {
    do
        address--;
    while (address > piece->address && !(tt_marks(survey, address) & TT_MARK_START));
    tt_survey_decode(survey, address, instruction);
}

// The branch of a loop stays, as its copy would add a jump to every round.
static gboolean may_move(const TtSurvey *survey, const TtInstruction *instruction) {
    return instruction->traits & TT_INSTRUCTION_HARMLESS &&
           !(instruction->traits & TT_INSTRUCTION_FIXED) &&
           !(instruction->flow == TT_FLOW_BRANCH && instruction->target < instruction->end) &&
           !(tt_marks(survey, instruction->end) & TT_MARK_WAYS_IN);
}

// How far back from `from` the instructions can move, up to `reach` bytes and at most to `floor`.
static guint64 walk_back(const TtSurvey *survey, const TtPiece *piece, guint64 from, guint64 floor,
                         guint reach) {
    guint64 at = from;
    TtInstruction instruction;
    for (; at > floor && from - at < reach; at = instruction.address) {
        decode_before(survey, piece, at, &instruction);
        if (!may_move(survey, &instruction))
            break;
    }
    return at;
}

// A call that has moved returns to the code after its original, which is one more way in.
static gboolean follows_entry(const TtSurvey *survey, const TtPiece *piece, guint64 address) {
    TtInstruction last;
    if (address != piece->moved_end || tt_marks(survey, address) & TT_MARK_WAYS_IN)
        return FALSE;
    decode_before(survey, piece, address, &last);
    return last.flow != TT_FLOW_CALL;
}

// `floor` is the end of what earlier sites move or overwrite.
static gboolean find_room(const TtSurvey *survey, const TtPiece *piece, const TtInstruction *ret,
                          guint64 floor, TtReturnSite *site) {
    *site = (TtReturnSite){ret->address, ret->end, FALSE};
    if (ret->address - floor <= SHORT_REST && follows_entry(survey, piece, floor) &&
        walk_back(survey, piece, ret->address, floor, SHORT_REST) == floor) {
        site->address = floor;
        site->joins_entry = TRUE;
        return TRUE;
    }
    guint64 end = ret->end;
    while (end < ret->address + TT_JUMP_BYTES && tt_marks(survey, end) & TT_MARK_FREE)
        end++;
    site->address =
        walk_back(survey, piece, ret->address, floor, (guint)(ret->address + TT_JUMP_BYTES - end));
    return site->address >= floor && end - site->address >= TT_JUMP_BYTES &&
           !tt_survey_any(survey, site->address, site->address + TT_JUMP_BYTES,
                          TT_MARK_TAKEN | TT_MARK_MOVED);
}

// "push; ret" is a jump.
static gboolean is_jump(const TtSurvey *survey, const TtPiece *piece, const TtInstruction *ret) {
    TtInstruction before = {0};
    if (ret->address > piece->address)
        decode_before(survey, piece, ret->address, &before);
    return before.pushed > 0 || ret->traits & TT_INSTRUCTION_FIXED || ret->opcode != 0xC3;
}

static void take(TtSurvey *survey, TtPiece *piece, const TtReturnSite *site) {
    tt_survey_change(survey, site->address, site->end, TT_MARK_MOVED, 0);
    if (site->joins_entry) {
        piece->moved_end = site->end;
        return;
    }
    tt_survey_change(survey, site->address, site->address + TT_JUMP_BYTES, TT_MARK_TAKEN,
                     TT_MARK_FREE);
    g_array_append_val(survey->return_sites, *site);
}

static gboolean place(TtSurvey *survey, TtPiece *piece) {
    const guint64 *returns = (const guint64 *)survey->returns->data;
    guint count = 0, total = survey->returns->len;
    TtReturnSite sites[MOST_RETURNS];
    guint64 floor = piece->moved_end;
    for (guint i = tt_rows_below(returns, total, sizeof *returns, piece->address);
         i < total && returns[i] < piece->end; i++) {
        TtInstruction ret;
        tt_survey_decode(survey, returns[i], &ret);
        if (is_jump(survey, piece, &ret) || ret.address < piece->site)
            return FALSE;
        if (ret.address < piece->moved_end)
            continue;
        if (count == MOST_RETURNS || !find_room(survey, piece, &ret, floor, &sites[count]))
            return FALSE;
        const TtReturnSite *site = &sites[count++];
        floor = MAX(site->end, site->joins_entry ? 0 : site->address + TT_JUMP_BYTES);
    }
    for (guint i = 0; i < count; i++)
        take(survey, piece, &sites[i]);
    return TRUE;
}

void tt_survey_place_returns(TtSurvey *survey) {
    g_array_sort(survey->returns, tt_compare_addresses);
    for (guint i = 0; i < survey->pieces->len; i++) {
        TtPiece *piece = tt_piece(survey, i);
        if (!piece->settled && is_self_contained(survey, piece) && place(survey, piece))
            piece->traits |= TT_PIECE_RETURNS_PATCHED;
    }
}
