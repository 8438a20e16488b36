// Asks the host what only it can know, through the shared memory.
#pragma once

#include "collector/runtime/base/state.h"

// The fields mean what TtRequestKind says. `value` goes both ways.
typedef struct {
    TtRequestKind kind;
    uint64_t address;
    int64_t value, answer;
    TtModuleFacts module;
    const char *text; // May be NULL.
    char *reply;      // Room for `reply_size` bytes, or NULL.
    size_t reply_size;
} TtRpcRequest;

// Waits for the answer. Returns false if the host is gone. Async-signal-safe.
bool tt_rpc_ask(TtRpcRequest *question);
