// Fails to compile if offsets.h is out of step with the structs.
#include "collector/runtime/x86_64/offsets.h"

#include "collector/runtime/counters/call-counters.h"
#include "collector/runtime/timing/brief.h"
#include "collector/runtime/timing/callers.h"

#define SAME(value, wanted) _Static_assert((value) == (wanted), #wanted)
#define AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #offset)

AT(TtGate, open, TT_GATE_AT);
SAME(TT_GATE_OPEN, TT_GATE_OPEN_BYTE);
AT(TtLocal, shared, TT_LOCAL_SHARED);

AT(TtRuntimeThread, is_free, TT_THREAD_IS_FREE);
AT(TtRuntimeThread, shared, TT_THREAD_SHARED);
AT(TtRuntimeThread, top, TT_THREAD_TOP);
AT(TtRuntimeThread, limit, TT_THREAD_LIMIT);
AT(TtRuntimeThread, cache.slots, TT_THREAD_SLOTS);
AT(TtRuntimeThread, cache.mask, TT_THREAD_MASK);
AT(TtRuntimeThread, origin, TT_THREAD_ORIGIN);
AT(TtRuntimeThread, settled, TT_THREAD_SETTLED);
AT(TtRuntimeThread, owed, TT_THREAD_OWED);
AT(TtRuntimeThread, counters, TT_THREAD_COUNTERS);

AT(TtRuntime, header, TT_RUNTIME_HEADER);
AT(TtCounterTable, mask, TT_TABLE_MASK);
AT(TtCounterTable, entries, TT_TABLE_ENTRIES);
AT(TtCallCounter, key, TT_COUNTER_KEY);
AT(TtCallCounter, own, TT_COUNTER_OWN);
AT(TtCallCounter, body, TT_COUNTER_BODY);
SAME(TT_COUNTER_HASH_FACTOR, TT_COUNTER_FACTOR);
SAME(TT_COUNTER_HASH_SHIFT, TT_COUNTER_SHIFT_BITS);

AT(TtSharedThread, state, TT_SHARED_STATE);
AT(TtSharedThread, tick, TT_SHARED_TICK);

AT(TtFrame, sp, TT_FRAME_SP);
AT(TtFrame, arc, TT_FRAME_ARC);
AT(TtFrame, stamp, TT_FRAME_STAMP);
AT(TtFrame, start, TT_FRAME_START);
SAME(sizeof(TtFrame), TT_FRAME_BYTES);

AT(TtArc, first, TT_ARC_FIRST);
AT(TtArc, next, TT_ARC_NEXT);
SAME(TT_STATE_AFTER, TT_ARC_NEXT);
AT(TtArc, key_function, TT_ARC_KEY_FUNCTION);
AT(TtArc, key_site, TT_ARC_KEY_SITE);
AT(TtArc, calls, TT_ARC_CALLS);
AT(TtArc, next_timed, TT_ARC_NEXT_TIMED);
AT(TtArc, gap, TT_ARC_GAP);
AT(TtArc, stub, TT_ARC_SIZE_OR_STUB);
AT(TtArc, to, TT_ARC_FIRST + TT_ARC_LINK_TO_CONTEXT);
AT(TtArc, from, TT_ARC_NEXT + TT_ARC_LINK_TO_CONTEXT);
AT(TtArc, from, TT_ARC_FROM);
AT(TtArc, cycles, TT_ARC_CYCLES);
AT(TtArc, usual_from, TT_ARC_USUAL_FROM);
AT(TtArc, usual_below, TT_ARC_USUAL_BELOW);
AT(TtArc, block, TT_ARC_BLOCK);
AT(TtArc, scale, TT_ARC_SCALE);

AT(TtBriefScale, cost, TT_SCALE_COST);
AT(TtBriefScale, buckets, TT_SCALE_BUCKETS);

SAME(TT_NEAR, TT_NEAR_BYTES);
SAME(TT_ARC_HASH_FACTOR, TT_HASH_FACTOR);
SAME(TT_ARC_HASH_SHIFT, TT_HASH_SHIFT);
