// What `ticktree diff` is to print, and the forms in which it can.
#pragma once

#include "data/analysis/compare/compare.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    char **files; // By TtSide.
    const TtComparison *comparison;
    const TtId *rows; // All of the comparison's, in order.
    guint limit;
    gboolean full_names;
    double threshold; // A fraction; NAN if there is none.
    gboolean gates_waiting;
    gboolean failed; // Something grew by more.
} TtDiff;

// Whether waiting fails the gate.
gboolean tt_diff_waits_longer(const TtDiff *diff);

void tt_diff_text(const TtDiff *diff);
void tt_diff_json(const TtDiff *diff);
