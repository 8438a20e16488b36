// Words and colours for a change between two profiles.
#pragma once

#include "data/analysis/compare/compare.h"

// The change as a part of `full`, from -1 to 1; 0 for one that does not count.
double tt_difference_heat(const TtChange *change, double full);

// "+12.0%", "×15" from tenfold on, "new" or "gone".
char *tt_difference_brief(const TtChange *change);

// The same for a box of a graph: in brackets if it is within noise.
char *tt_difference_label(const TtChange *change);

// "1.00 ms → 1.12 ms (+12.0%, real)"; of counts if `times`, their comparison, is NULL.
char *tt_difference_text(const TtChange *change, const TtComparison *times);

// The function of a row of the comparison, with all of its changes, on several lines.
char *tt_difference_describe(const TtComparison *comparison, TtId row);

// The side that has the row's function: the later one, unless it has vanished.
TtSide tt_difference_side(const TtComparison *comparison, TtId row);
