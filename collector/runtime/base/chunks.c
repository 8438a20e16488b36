#include "collector/runtime/base/chunks.h"

// The host returns the chunks of ended processes, zeroed. 0 is never a chunk.
static uint32_t take_returned(TtHeader *header) {
    uint64_t list = __atomic_load_n(&header->free_chunks, __ATOMIC_ACQUIRE);
    while ((uint32_t)list) {
        uint64_t rest = ((list >> 32) + 1) << 32 | header->chunks[(uint32_t)list].next_free;
        if (__atomic_compare_exchange_n(&header->free_chunks, &list, rest, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_ACQUIRE))
            break;
    }
    return (uint32_t)list;
}

static uint32_t take_fresh(TtHeader *header) {
    uint32_t index = TT_READ(header->fresh_chunk);
    while (index < header->chunk_count)
        if (__atomic_compare_exchange_n(&header->fresh_chunk, &index, index + 1, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return index;
    return 0;
}

void *tt_chunk_take(void) {
    TtHeader *header = tt_runtime.header;
    uint32_t index = take_returned(header);
    if (!index)
        index = take_fresh(header);
    if (!index)
        return NULL;
    header->chunks[index].serial = tt_runtime.serial;
    __atomic_add_fetch(&header->chunks_in_use, 1, __ATOMIC_RELAXED);
    return (char *)header + (size_t)index * TT_CHUNK_SIZE;
}

bool tt_chunks_are_scarce(void) {
    return TT_READ(tt_runtime.header->chunks_in_use) > tt_runtime.header->chunk_count / 4 * 3;
}

void *tt_arena_take(TtArena *arena, size_t size) {
    if (arena->high - arena->low < (ptrdiff_t)size) {
        char *chunk = tt_chunk_take();
        if (!chunk)
            return NULL;
        // A signal handler may jump out between any two of these, and must leave no false room.
        arena->high = NULL;
        TT_ORDER();
        arena->low = chunk;
        TT_ORDER();
        arena->high = chunk + TT_CHUNK_SIZE;
    }
    if (size % TT_CACHE_LINE)
        return arena->high -= size;
    arena->low += size;
    return arena->low - size;
}
