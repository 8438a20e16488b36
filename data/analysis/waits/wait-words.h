// Puts waits into words, for the report and the window alike.
//
// All text is translated, valid UTF-8 and not markup. It may name files and sockets, so it is not
// for exports.
#pragma once

#include "data/analysis/waits/wait-list.h"

// For programs; it never changes.
const char *tt_wait_kind_name(TtWaitKind kind);

// Such as "Lock".
const char *tt_wait_kind_label(TtWaitKind kind);

// Such as "big" or "tcp 10.0.0.5:5432 and others"; NULL if it has no name.
char *tt_wait_row_target(const TtWaitRow *row);

// "100", or "≈100" for an estimate; NULL if it is unknown.
char *tt_wait_row_count(const TtWaitRow *row);

// "read ← load (main.c:12) ← main", with at most `callers` of the program's own functions. NULL for
// no path.
char *tt_wait_place_text(const TtWaitList *list, TtWaitPlace place, guint callers);

// Such as "held while sleeping in usleep ← flush_log (log.c:40) ← logger".
char *tt_lock_holder_text(const TtWaitList *list, const TtLockHolder *holder, guint callers);

// The time of a wait for a lock in which no holder was seen, and the reason; NULL if there is
// hardly any.
const char *tt_wait_row_unheld(const TtWaitRow *row, gint64 *time);

typedef struct {
    // "62% of the elapsed time went to waiting for the lock “big”, held in flush_log."
    char *text;
    char *detail; // Where that wait is, and how much went to running.
    guint row;    // The wait that it is about, or TT_NO_ID if it is about running.
    double share; // Of that wait, or of running.
} TtWaitSummary;

// Says where the elapsed time went. FALSE if that is unknown, as in a session that is filtered to
// some functions.
gboolean tt_wait_summary_init(TtWaitSummary *summary, const TtWaitList *list);
void tt_wait_summary_clear(TtWaitSummary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtWaitSummary, tt_wait_summary_clear)

// Why a list has no rows.
const char *tt_wait_list_explain_emptiness(const TtWaitList *list);
