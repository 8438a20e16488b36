// Remembers the host's answers, so that a thread asks each question once.
#pragma once

#include "collector/runtime/ipc/rpc-client.h"
#include "collector/runtime/timing/threads.h"

// The answer for this kind and address; 0 if there is none.
int64_t tt_rpc_cache_get(TtRuntimeThread *thread, TtRpcRequest *question);

// The same, and the time that it takes is left out of every figure.
int64_t tt_rpc_cache_get_aside(TtRuntimeThread *thread, TtRpcRequest *question);

// tt_rpc_ask() from outside a hook, with the wait left out of the calling thread's times.
bool tt_rpc_ask_aside(TtRpcRequest *question);
