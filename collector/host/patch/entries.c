// Decides which pieces are functions, and which of those can be entered through a trampoline.
//
// A trampoline needs a return address on top of the stack. It destroys the flags and what lies
// below the stack pointer, as any call may.
#include "collector/host/patch/special.h"
#include "collector/host/patch/survey.h"

#include <glib/gi18n.h>

static const TtEdgeOut *edge_at(const TtSurvey *survey, guint index) {
    return &g_array_index(survey->edges, TtEdgeOut, index);
}

// A test after a call that never returns is reached from elsewhere.
static void find_returned_flags(TtSurvey *survey) {
    for (guint i = 0; i < survey->edges->len; i++) {
        const TtEdgeOut *edge = edge_at(survey, i);
        if (edge->tested &&
            !tt_survey_any(survey, edge->from + 1, edge->from + edge->tested + 1, TT_MARK_WAYS_IN))
            tt_mark(survey, edge->target, TT_MARK_RETURNS_FLAGS);
    }
}

// Such a piece without a name is the cold fragment of a function that has a frame.
static void find_uncallable(TtSurvey *survey) {
    for (guint i = 0; i < survey->pieces->len; i++) {
        TtPiece *piece = tt_piece(survey, i);
        TtElfFrameRule rule;
        if (!tt_elf_frame_rule(survey->elf, piece->address, &rule))
            continue;
        piece->traits |= TT_PIECE_DESCRIBED;
        if (rule.base == TT_DWARF_RSP && rule.offset == 8 && !rule.outermost)
            continue;
        piece->reason = N_("It is not entered by a call.");
        piece->traits |= piece->function->flags & TT_ELF_NAMELESS ? TT_PIECE_FRAGMENT : 0;
    }
}

// A function also jumps into the middle of its fragment, but only a function is called or pointed
// to.
static void find_rejoining(TtSurvey *survey) {
    const guint used = TT_MARK_CALLED | TT_MARK_PINNED;
    for (guint i = 0; i < survey->edges->len; i++) {
        const TtEdgeOut *edge = edge_at(survey, i);
        if (edge->flow == TT_FLOW_CALL || tt_marks(survey, edge->target) & TT_MARK_ENTRY)
            continue;
        TtPiece *piece = tt_piece(survey, edge->piece);
        const TtPiece *other = tt_survey_piece_at(survey, edge->target);
        if (other && !(other->traits & TT_PIECE_FRAGMENT) &&
            (tt_marks(survey, other->address) & used || !(tt_marks(survey, piece->address) & used)))
            piece->traits |= TT_PIECE_REJOINS;
    }
}

// Without a name, a cold fragment looks like any function that is only ever jumped to. One that
// passes for a function here is still safe to enter as one.
static gboolean looks_like_fragment(const TtPiece *piece, guint marks) {
    if (marks & TT_MARK_CALLED)
        return FALSE;
    if (piece->traits & (TT_PIECE_REJOINS | TT_PIECE_NEEDS_FLAGS))
        return TRUE;
    return marks & TT_MARK_FOREIGN && !(marks & (TT_MARK_JUMPED | TT_MARK_PINNED));
}

static const char *judge_undescribed(const TtPiece *piece, guint marks) {
    gboolean jumped = marks & TT_MARK_JUMPED || piece->traits & TT_PIECE_FALLEN_INTO;
    guint flags = piece->function->flags;
    gboolean declared =
        !(flags & TT_ELF_UNTYPED) && (!(flags & TT_ELF_UNSIZED) || flags & TT_ELF_EXPORTED);
    gboolean proven =
        marks & TT_MARK_CALLED ? declared || !jumped : declared && piece->traits & TT_PIECE_LEAVES;
    return proven ? NULL : N_("Nothing shows that it is entered by a call.");
}

// Returns why the piece cannot be patched, or NULL. It may turn out to be a fragment.
static const char *judge(TtSurvey *survey, TtPiece *piece, guint index) {
    guint marks = tt_marks(survey, piece->address);
    gboolean nameless = (piece->function->flags & TT_ELF_NAMELESS) != 0;
    if (piece->reason)
        return piece->reason;
    if (nameless && looks_like_fragment(piece, marks))
        piece->traits |= TT_PIECE_FRAGMENT;
    if (piece->traits & TT_PIECE_UNDECODABLE)
        return N_("It holds data, or instructions that Ticktree does not know.");
    if (piece->traits & TT_PIECE_RESOLVER || piece->function->flags & TT_ELF_RESOLVER)
        return N_("The loader calls it while it relocates, to choose an implementation.");
    if (piece->traits & TT_PIECE_CALLS_INSIDE)
        return N_("It calls a label within itself.");
    if (piece->traits & TT_PIECE_NEEDS_FLAGS || marks & TT_MARK_RETURNS_FLAGS)
        return N_("It takes or returns a value in the processor’s flags.");
    if (piece->traits & TT_PIECE_SHARES_RED_ZONE ||
        (piece->traits & TT_PIECE_FALLEN_INTO && index &&
         tt_piece(survey, index - 1)->traits & TT_PIECE_RED_ZONE))
        return N_("It may be entered with data below the stack pointer.");
    return piece->traits & TT_PIECE_DESCRIBED ? NULL : judge_undescribed(piece, marks);
}

// A nameless piece that is never called may be a fragment that reads what its function left there.
static void find_shared_red_zones(TtSurvey *survey) {
    for (guint i = 0; i < survey->edges->len; i++) {
        const TtEdgeOut *edge = edge_at(survey, i);
        if (!(tt_piece(survey, edge->piece)->traits & TT_PIECE_RED_ZONE) ||
            (tt_marks(survey, edge->target) & (TT_MARK_ENTRY | TT_MARK_CALLED)) != TT_MARK_ENTRY)
            continue;
        TtPiece *other = tt_survey_piece_at(survey, edge->target);
        if (other && other->function->flags & TT_ELF_NAMELESS &&
            other->traits & (TT_PIECE_RED_ZONE | TT_PIECE_INDIRECT))
            other->traits |= TT_PIECE_SHARES_RED_ZONE;
    }
}

static void find_owners(TtSurvey *survey) {
    for (guint i = 0; i < survey->edges->len; i++) {
        const TtEdgeOut *edge = edge_at(survey, i);
        TtPiece *other =
            edge->flow == TT_FLOW_CALL ? NULL : tt_survey_piece_at(survey, edge->target);
        if (other && other->traits & TT_PIECE_FRAGMENT)
            other->owner = tt_piece(survey, edge->piece);
    }
    for (guint i = 0; i < survey->edges->len; i++) {
        const TtEdgeOut *edge = edge_at(survey, i);
        TtPiece *owner = (TtPiece *)tt_piece(survey, edge->piece)->owner;
        if (owner && edge->flow != TT_FLOW_CALL && edge->target == owner->address &&
            !(owner->traits & TT_PIECE_PROLOGUE))
            owner->traits |= TT_PIECE_FRAGMENT_LOOP;
    }
}

void tt_survey_judge(TtSurvey *survey, TtFunctionFilter filter, gpointer data) {
    find_uncallable(survey);
    find_returned_flags(survey);
    find_rejoining(survey);
    find_shared_red_zones(survey);
    for (guint i = 0; i < survey->pieces->len; i++) {
        TtPiece *piece = tt_piece(survey, i);
        const char *symbol = piece->function->symbol;
        TtSpecial special = tt_special_function(symbol);
        if (special == TT_SPECIAL_SENSITIVE)
            tt_mark(survey, piece->address, TT_MARK_SENSITIVE);
        else if (special != TT_SPECIAL_NONE || piece->traits & TT_PIECE_FRAGMENT ||
                 piece->address == tt_elf_info(survey->elf)->entry)
            continue;
        piece->reason = judge(survey, piece, i);
        if (!(piece->traits & TT_PIECE_FRAGMENT) &&
            (piece->traits & TT_PIECE_CLONES || !filter || filter(symbol, data)))
            piece->traits |= TT_PIECE_WANTED;
    }
    find_owners(survey);
}
