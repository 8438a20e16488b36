// Changes the target's code while all of its threads stand still. See attachment.h.
#pragma once

#include "collector/host/attach/target.h"

// Each is one try, which sets `error` only for TT_OUTCOME_FAILED.

// Applies the patches, binds the hooks, and opens the frames of calls under way.
TtOutcome tt_stop_the_world_to_attach(TtTarget *target, GError **error);

// Restores the code and, unless a thread is still inside the runtime, leaves the recording in that
// segment. `restored` is set once the code is.
TtOutcome tt_stop_the_world_to_detach(TtTarget *target, gint64 segment, gboolean *restored,
                                      GError **error);
