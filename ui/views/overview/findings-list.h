// A boxed list of a profile's findings, each of which leads to the view that shows it.
#pragma once

#include "ui/state/state.h"

#include <adwaita.h>

#define TT_TYPE_FINDINGS_LIST (tt_findings_list_get_type())
G_DECLARE_FINAL_TYPE(TtFindingsList, tt_findings_list, TT, FINDINGS_LIST, AdwBin)

// `findings` are TtFinding of `session`. It keeps both, and hides while there are none.
void tt_findings_list_show(TtFindingsList *self, TtState *state, const TtSession *session,
                           GArray *findings);
