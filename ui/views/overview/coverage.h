// Tables of what a recording covered: its modules, and the functions that it had to skip.
#pragma once

#include "ui/table/table.h"

// The data of both is the session, and the rows are those of its own tables.
extern const TtTableSpec tt_coverage_modules, tt_coverage_skipped;
