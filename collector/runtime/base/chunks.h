// Hands out the shared memory: chunks to a process, and records from them to a thread.
#pragma once

#include "collector/runtime/base/state.h"

// The unused rest of a chunk. Records of one thread lie together, away from other threads'.
typedef struct {
    char *low, *high;
} TtArena;

// TT_CHUNK_SIZE zeroed bytes, or NULL when the segment is full.
void *tt_chunk_take(void);

// `count` zeroed chunks in a row, for a block of counters, or NULL.
void *tt_chunks_take_run(uint32_t count);

// What is left must be kept for the counts of paths beyond the cap.
bool tt_chunks_are_scarce(void);

// Zeroed bytes, or NULL. Multiples of a cache line are aligned to one.
void *tt_arena_take(TtArena *arena, size_t size);
