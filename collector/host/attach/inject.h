// Has one thread of the target load the runtime and join the recording, while the others run.
#pragma once

#include "collector/host/attach/target.h"

// One try. No code of the program's is changed yet. Sets `error` only for TT_OUTCOME_FAILED.
TtOutcome tt_inject(TtTarget *target, GError **error);
