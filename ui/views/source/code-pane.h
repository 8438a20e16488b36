// The machine code of a function, with the figures of its instructions in the margin.
//
// Signal: "place-selected", when the user moves to another instruction.
#pragma once

#include "data/analysis/lines/listing.h"
#include "ui/widgets/view.h"

#define TT_TYPE_CODE_PANE (tt_code_pane_get_type())
G_DECLARE_FINAL_TYPE(TtCodePane, tt_code_pane, TT, CODE_PANE, TtView)

// The instruction at the cursor, or NULL.
const TtCodeRow *tt_code_pane_get_row(TtCodePane *self);

// Marks the instructions of a line. With `reveal` it also scrolls to the hottest of them.
void tt_code_pane_mark(TtCodePane *self, const char *file, guint line, gboolean reveal);

// Goes `step` instructions down the order of heat.
void tt_code_pane_step(TtCodePane *self, int step);
