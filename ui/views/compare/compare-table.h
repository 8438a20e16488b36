// The table of changes between two profiles.
#pragma once

#include "data/analysis/compare/compare.h"
#include "ui/table/table.h"

// Its data is a TtComparison, and its rows are that one's.
extern const TtTableSpec tt_compare_table;

// Takes `comparison`.
void tt_compare_table_show(TtTable *table, TtComparison *comparison, gboolean keep_place);
