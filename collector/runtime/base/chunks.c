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

// Returns how many of the chunks were free, and keeps them only if all were.
static uint32_t try_run(TtHeader *header, uint32_t first, uint32_t count) {
    uint32_t taken = 0;
    while (taken < count && __sync_bool_compare_and_swap(&header->chunks[first + taken].serial, 0,
                                                         tt_runtime.serial))
        taken++;
    for (uint32_t i = 0; i < taken && taken < count; i++)
        TT_PUBLISH(header->chunks[first + i].serial, 0);
    return taken;
}

void *tt_chunks_take_run(uint32_t count) {
    TtHeader *header = tt_runtime.header;
    uint32_t total = header->block_chunks, at = TT_READ(header->next_block_chunk);
    for (uint32_t seen = 0; count <= total && seen < 2 * total;) {
        if (at > total - count)
            at = 0;
        uint32_t first = header->first_block_chunk + at, taken = try_run(header, first, count);
        if (taken == count) {
            TT_PUBLISH(header->next_block_chunk, at + count);
            return (char *)header + (size_t)first * TT_CHUNK_SIZE;
        }
        at += taken + 1;
        seen += taken + 1;
    }
    return NULL;
}

bool tt_chunks_are_scarce(void) {
    const TtHeader *header = tt_runtime.header;
    return TT_READ(header->chunks_in_use) > (header->chunk_count - header->block_chunks) / 4 * 3;
}

void *tt_arena_take(TtArena *arena, size_t size) {
    if (arena->high - arena->low < (ptrdiff_t)size) {
        char *chunk = tt_chunk_take();
        if (!chunk)
            return NULL;
        // Most threads never fill their first chunk.
        if (arena->low)
            tt_prefault(chunk, TT_CHUNK_SIZE, true);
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
