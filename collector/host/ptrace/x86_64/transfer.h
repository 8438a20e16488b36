// Knows the system calls that a stop ends after part of their work, and how to ask for the rest.
#pragma once

#include "collector/host/ptrace/x86_64/continuation.h"

// Sets the arguments of the second call. FALSE if the first, whose result must be positive, would
// have returned at this point anyway.
gboolean tt_transfer_describe_rest(TtContinuation *call);
