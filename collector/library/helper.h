// Starts the process that records a program which runs by itself, and sends it notices.
#pragma once

#include "collector/library/protocol.h"

#include <stdbool.h>

// The helper is not the program's child, and no SIGCHLD comes of starting it. On a failure, this
// or the helper has said why.
bool tt_helper_start(TtGreeting *greeting);

// Returns once the helper has acted on the notice, or false if the helper is gone.
bool tt_helper_tell(const TtGreeting *greeting, TtNotice *notice);

// Says on standard error that there will be no profile. Both parts are translated already.
void tt_helper_complain(const char *cause, const char *detail);
