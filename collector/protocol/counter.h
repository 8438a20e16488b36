// A counter: one word that holds a number of calls, and tells when to leave the fast path.
//
// Generated code raises only the low 16 bits, and goes on while they are not positive. The runtime
// "grants" N calls by adding N to the high bits and setting the low ones to -N, in one store. The
// next N calls then cost one increment each, and the one after them comes to the runtime again,
// which counts it in the high bits. So fresh memory sends every call to the runtime, no code ever
// has to change, and the word is exact at whichever instruction the program dies.
#pragma once

#include <stdint.h>

enum { TT_COUNTER_SHIFT = 16, TT_LARGEST_GRANT = INT16_MAX };

static inline int64_t tt_counter_calls(uint64_t word) {
    int16_t unused = (int16_t)(uint16_t)word;
    return (int64_t)(word >> TT_COUNTER_SHIFT) + (unused < 0 ? unused : 0);
}
