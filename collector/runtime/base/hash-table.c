#include "collector/runtime/base/hash-table.h"

#include <sys/mman.h>

enum { FIRST_SLOTS = 64 };

typedef struct {
    TtKey key;
    uintptr_t value;
} Slot;

struct TtHashTable {
    size_t mask, used;
    Slot slots[];
};

static size_t bytes_for(size_t slots) {
    return sizeof(TtHashTable) + slots * sizeof(Slot);
}

static Slot *find(const TtHashTable *table, TtKey key) {
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    uint64_t hash = (key.a * odd ^ key.b) * odd;
    for (size_t at = ((hash ^ hash >> 32 ^ key.c) * odd) >> 32;; at++) {
        const Slot *slot = &table->slots[at & table->mask];
        if (!slot->key.a || (slot->key.a == key.a && slot->key.b == key.b && slot->key.c == key.c))
            return (Slot *)slot;
    }
}

uintptr_t tt_hash_table_get(const TtHashTable *table, TtKey key) {
    const Slot *slot = table ? find(table, key) : NULL;
    return slot && slot->key.a ? slot->value : 0;
}

static void insert(TtHashTable *table, TtKey key, uintptr_t value) {
    Slot *slot = find(table, key);
    table->used++;
    *slot = (Slot){{0, key.b, key.c}, value};
    TT_ORDER();
    slot->key.a = key.a;
}

static bool grow(TtHashTable **table) {
    TtHashTable *old = *table;
    size_t old_slots = old ? old->mask + 1 : 0, slots = old ? 2 * old_slots : FIRST_SLOTS;
    TtHashTable *larger = tt_map_working(bytes_for(slots));
    if (!larger)
        return false;
    tt_prefault(larger, bytes_for(slots), true);
    larger->mask = slots - 1;
    for (size_t i = 0; i < old_slots; i++)
        if (old->slots[i].key.a)
            insert(larger, old->slots[i].key, old->slots[i].value);
    TT_PUBLISH(*table, larger);
    // Emptied, not unmapped: a hook that a handler switched away from may yet resume in it.
    if (old)
        TT_SYSCALL(SYS_madvise, old, bytes_for(old_slots), MADV_DONTNEED);
    return true;
}

bool tt_hash_table_put(TtHashTable **table, TtKey key, uintptr_t value) {
    if ((!*table || (*table)->used > (*table)->mask / 4 * 3) && !grow(table))
        return false;
    insert(*table, key, value);
    return true;
}
