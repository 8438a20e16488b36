// The table of changes between two profiles.
#pragma once

#include "ui/table.h"

// Its data is a TtComparison, and its rows are that one's.
extern const TtTableSpec tt_compare_table;
