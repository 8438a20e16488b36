// The columns of a table of functions, for both `ticktree report` and the window.
#pragma once

#include "data/model/session.h"

typedef enum {
    TT_COLUMN_TEXT,
    TT_COLUMN_COUNT,
    TT_COLUMN_TIME, // In the session's unit.
    TT_COLUMN_FRACTION,
} TtColumnKind;

typedef struct TtColumn TtColumn;

struct TtColumn {
    const char *id;              // For options, settings and CSV; it never changes.
    const char *title, *tooltip; // Translate them with _().
    TtColumnKind kind;
    const char *alias;  // What other profilers call it, which options take as well; or NULL.
    gboolean classic;   // Shown unless the user chooses otherwise.
    gboolean beside;    // So is this, where tt_event_shows_waiting().
    gboolean has_share; // It is a part of the total, so a percentage and a bar suit it.

    // Private. A long double holds every 64-bit figure exactly.
    long double (*value)(const TtColumn *column, const TtSession *session, TtId function);
    const char *(*text)(const TtSession *session, TtId function);
    char *(*format)(const TtColumn *column, const TtSession *session, TtId function);
    gsize offset;
    double fraction;
};

// Every column, in the order to offer them. The classic ones are "name", "calls", "tree", "func",
// "per-call" and "tree-per-call".
const TtColumn *tt_columns_list(gsize *count);

// NULL, with an error that lists them all, if there is none of that id or alias.
const TtColumn *tt_columns_find(const char *id, GError **error);

// Whether any function of the session has a known value in it.
gboolean tt_column_applies(const TtColumn *column, const TtSession *session);

// NAN if it is unknown, and in a column of text.
double tt_column_value(const TtColumn *column, const TtSession *session, TtId function);

// The value as a fraction of the total; NAN if it is unknown or the column has no share.
double tt_column_share(const TtColumn *column, const TtSession *session, TtId function);

// That share for people; NULL if there is none.
char *tt_column_share_text(const TtColumn *column, const TtSession *session, TtId function);

// The cell for people: valid UTF-8, not markup, with its unit, or "unknown".
char *tt_column_text(const TtColumn *column, const TtSession *session, TtId function);

// Appends the cell for programs: exact, without unit or locale, and nothing if it is unknown.
void tt_column_append_plain(const TtColumn *column, const TtSession *session, TtId function,
                            GString *out);

// Sorts function ids stably, with unknown values last in both directions.
void tt_column_sort(const TtColumn *column, const TtSession *session, TtId *ids, guint count,
                    gboolean descending);
