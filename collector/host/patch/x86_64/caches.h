// Writes the caches that count calls whose caller or target is known only as the program runs.
// protocol/stubs.h draws them.
#pragma once

#include "collector/host/patch/x86_64/emitter.h"

// How many ways each cache of the module can have, so that a thread's block stays small.
guint tt_cache_ways(const TtCodeMap *map);

// Appends a cache of callers, up to the fast path, and returns its `cache`. The jump at `around` is
// left to be aimed.
guint32 tt_emit_caller_cache(TtEmitter *emitter);

// Appends the code of an indirect tail jump, from where its target is in %r11, which was saved.
void tt_emit_target_cache(TtEmitter *emitter, const TtInstruction *jump);
