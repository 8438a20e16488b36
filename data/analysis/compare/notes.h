// The sentences on what limits a comparison. They name no option and no control.
#pragma once

#include "data/analysis/compare/noise.h"

// Adds those on how the two were measured, and those that are the two sessions' own warnings.
void tt_compare_note_limits(GPtrArray *notes, const TtSession *before, const TtSession *after);
void tt_compare_note_warnings(GPtrArray *notes, const TtSession *before, const TtSession *after);

// Where more runs would help, puts first what they would add, and returns TRUE. `series` are the
// totals.
gboolean tt_compare_note_runs(GPtrArray *notes, const TtSeries series[2]);
