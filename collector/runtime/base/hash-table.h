// A thread's private hash table from three words to a word, for the slow paths.
#pragma once

#include "collector/runtime/base/system.h"

// The first word of a key is one of these, for an arc the context that it comes from, and for a
// counter its function with TT_KEY_COUNTER.
enum { TT_KEY_CONTEXT = 1, TT_KEY_TIMES, TT_KEY_ANSWER, TT_KEY_PAGE };

#define TT_KEY_COUNTER (1ULL << 47)

typedef struct {
    uint64_t a, b, c;
} TtKey;

typedef struct TtHashTable TtHashTable;

// 0 if absent. `table` is NULL until the first insertion.
uintptr_t tt_hash_table_get(const TtHashTable *table, TtKey key);

// For a key that is absent. Returns false when there is no memory.
bool tt_hash_table_put(TtHashTable **table, TtKey key, uintptr_t value);
