// The table is split by region of memory. Allocators give each thread regions of its own, so
// threads seldom meet at one part's lock.
#include "collector/runtime/heap/live-blocks.h"

#include "collector/runtime/heap/lock.h"

#include <sys/mman.h>

enum { PART_BITS = 9, REGION_BITS = 16, SPARE_BITS = 17, FEWEST_SLOTS = 256 };

#define GOLDEN 0x9E3779B97F4A7C15U
#define SPARE_MASK ((1U << SPARE_BITS) - 1)

// An address and a size take 47 bits each. What is left of each holds half of the account's place.
typedef struct {
    uint64_t address, size;
} Slot;

typedef struct {
    _Alignas(TT_CACHE_LINE) TtHeapLock lock;
    Slot *slots;
    size_t room, used;
} Part;

static Part parts[1 << PART_BITS];

TT_INLINE Part *part_of(uintptr_t address) {
    return &parts[(address >> REGION_BITS) * GOLDEN >> (64 - PART_BITS)];
}

// Neighbours are often allocated and freed together, so they share a cache line.
TT_INLINE size_t home_of(uintptr_t address, size_t room) {
    return (((address >> 7) * GOLDEN >> 32) + (address >> 5 & 3)) & (room - 1);
}

// The block's slot, or the empty one where it would go.
TT_INLINE Slot *find(Slot *slots, size_t room, uintptr_t address) {
    size_t at = home_of(address, room);
    while (slots[at].address && slots[at].address >> SPARE_BITS != address)
        at = (at + 1) & (room - 1);
    return &slots[at];
}

TT_INLINE TtLiveBlock block_in(const Slot *slot) {
    uint64_t place = (slot->address & SPARE_MASK) << SPARE_BITS | (slot->size & SPARE_MASK);
    return (TtLiveBlock){(TtHeapAccount *)((uint64_t *)tt_runtime.header + place),
                         slot->size >> SPARE_BITS};
}

static __attribute__((noinline)) bool resize(Part *part, size_t room) {
    uint64_t mask = tt_block_signals();
    Slot *slots = tt_map(room * sizeof *slots);
    if (slots) {
        // A child starts with no blocks, so a fork need not copy these pages' tables.
        TT_SYSCALL(SYS_madvise, slots, room * sizeof *slots, MADV_WIPEONFORK);
#ifdef MADV_POPULATE_WRITE
        TT_SYSCALL(SYS_madvise, slots, room * sizeof *slots, MADV_POPULATE_WRITE);
#endif
        for (const Slot *old = part->slots; old < part->slots + part->room; old++)
            if (old->address)
                *find(slots, room, old->address >> SPARE_BITS) = *old;
        if (part->slots)
            TT_SYSCALL(SYS_munmap, part->slots, part->room * sizeof *slots);
        part->slots = slots;
        part->room = room;
    }
    tt_restore_signals(mask);
    return slots;
}

TtLiveBlock tt_live_blocks_put(uintptr_t address, TtLiveBlock block) {
    Part *part = part_of(address);
    uint64_t place = (uint64_t *)block.account - (uint64_t *)tt_runtime.header;
    TtLiveBlock before = {block.account, UINT64_MAX};
    tt_heap_lock(&part->lock);
    if (TT_LIKELY(part->used < part->room / 4 * 3) ||
        resize(part, part->room ? 2 * part->room : FEWEST_SLOTS)) {
        Slot *slot = find(part->slots, part->room, address);
        before = slot->address ? block_in(slot) : (TtLiveBlock){0};
        part->used += !slot->address;
        slot->size = block.size << SPARE_BITS | (place & SPARE_MASK);
        slot->address = address << SPARE_BITS | place >> SPARE_BITS;
    }
    tt_heap_unlock(&part->lock);
    return before;
}

// Moves up whatever a search would no longer reach across the empty slot.
TT_INLINE void empty(Part *part, Slot *slot) {
    size_t mask = part->room - 1, hole = slot - part->slots;
    for (size_t at = (hole + 1) & mask; part->slots[at].address; at = (at + 1) & mask) {
        size_t home = home_of(part->slots[at].address >> SPARE_BITS, part->room);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            part->slots[hole] = part->slots[at];
            hole = at;
        }
    }
    part->slots[hole].address = 0;
    // A small part is not worth the work of growing again.
    if (TT_UNLIKELY(--part->used < part->room / 32 && part->room >= 32L * FEWEST_SLOTS))
        resize(part, part->room / 8);
}

TtLiveBlock tt_live_blocks_take(uintptr_t address) {
    Part *part = part_of(address);
    TtLiveBlock block = {0};
    tt_heap_lock(&part->lock);
    Slot *slot = part->slots ? find(part->slots, part->room, address) : NULL;
    if (slot && slot->address) {
        block = block_in(slot);
        empty(part, slot);
    }
    tt_heap_unlock(&part->lock);
    return block;
}

void tt_live_blocks_clear(void) {
    for (Part *part = parts; part < parts + (1 << PART_BITS); part++) {
        if (part->slots && !part->lock)
            TT_SYSCALL(SYS_munmap, part->slots, part->room * sizeof(Slot));
        *part = (Part){0};
    }
}

void tt_live_blocks_unlock(void) {
    for (Part *part = parts; part < parts + (1 << PART_BITS); part++)
        tt_heap_unlock_if_held(&part->lock);
}
