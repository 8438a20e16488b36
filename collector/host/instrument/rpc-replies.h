// Answers the runtime's questions, which layout.h lists as TtRequestKind.
#pragma once

#include "collector/host/instrument/instrument.h"

// `request` is the host's own copy, which may hold anything, and gets the answer.
void tt_rpc_reply(TtInstrument *instrument, TtRequest *request);
