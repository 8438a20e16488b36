// The host's thread that serves the runtime's requests.
#pragma once

#include "collector/host/instrument/instrument.h"

// Returns once runtimes can see that the host is there.
TtRpcServer *tt_rpc_server_start(TtInstrument *instrument);

// From then on, runtimes take the host for gone, and ask no more.
void tt_rpc_server_stop(TtRpcServer *service);
