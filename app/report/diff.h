// What `ticktree diff` is to print, and the forms in which it can.
#pragma once

#include "data/analysis/compare/compare.h"

#include <stdio.h>

typedef enum {
    TT_DIFF_BY_FUNC,
    TT_DIFF_BY_TREE,
    TT_DIFF_BY_CALLS,
    TT_DIFF_BY_WAITING,
    TT_DIFF_BY_NAME,
} TtDiffOrder;

typedef struct {
    FILE *out;
    char **files; // By TtSide.
    const TtComparison *comparison;
    const TtId *rows; // All of the comparison's, in order.
    TtDiffOrder sort;
    guint limit;
    gboolean full_names;
    gboolean lists_all; // Otherwise the text has only the functions that changed most.
    double threshold;   // A fraction; NAN if there is none.
    gboolean gates_waiting;
    gboolean failed; // Something grew by more.
} TtDiff;

// Whether waiting fails the gate.
gboolean tt_diff_waits_longer(const TtDiff *diff);

// Whether the row fails it.
gboolean tt_diff_row_fails(const TtDiff *diff, TtId row);

// A note of the comparison, with its remedy on the command line.
char *tt_diff_note(const TtDiff *diff, guint index);

void tt_diff_text(const TtDiff *diff);
void tt_diff_json(const TtDiff *diff);
