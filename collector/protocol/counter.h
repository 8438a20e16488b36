// A counter: one word that holds a number of calls, and tells when to leave the fast path.
//
// Generated code raises only the low half, and goes on while that is not positive. The runtime
// "grants" N calls by adding N to the high half and setting the low one to -N, in one store. The
// next N calls then cost one increment each, and the one after them comes to the runtime again,
// which counts it in the high half. So fresh memory sends every call to the runtime, no code ever
// has to change, and the word is exact at whichever instruction the program dies.
#pragma once

#include <stdint.h>

enum { TT_COUNTER_SHIFT = 32, TT_LARGEST_GRANT = 1 << 27 };

static inline int32_t tt_counter_countdown(uint64_t word) {
    return (int32_t)(uint32_t)word;
}

// The calls in two words together. They wrap around at 32 bits, so it takes what they came to
// `lately`: the runtime notes that whenever a grant has run out.
static inline int64_t tt_counter_calls(uint64_t lately, uint64_t first, uint64_t second) {
    uint32_t calls = (uint32_t)(first >> TT_COUNTER_SHIFT) + (uint32_t)(second >> TT_COUNTER_SHIFT);
    calls += tt_counter_countdown(first) < 0 ? (uint32_t)first : 0;
    calls += tt_counter_countdown(second) < 0 ? (uint32_t)second : 0;
    return (int64_t)(lately + (uint64_t)(int32_t)(calls - (uint32_t)lately));
}
