// The table of all functions, with the columns that `ticktree report` has.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_FUNCTION_LIST (tt_function_list_get_type())
G_DECLARE_FINAL_TYPE(TtFunctionList, tt_function_list, TT, FUNCTION_LIST, TtView)

// Moves the keyboard into the table, and selects the first row if none that is on show is.
void tt_function_list_enter(TtFunctionList *self);
