#include "collector/host/patch/x86_64/caches.h"

#include "collector/protocol/stubs.h"

enum { FEWEST_WAYS = 2, MOST_WAYS = 16, SLOTS_FOR_CACHES = 1 << 16 };

#define RESTORE_R11 "\x4C\x8B\x5C\x24\xF8"
#define STORE_TARGET "\x4C\x89\x5C\x24\xE8" // mov %r11, -24(%rsp)

// Of %r11 and %rax.
#define SAVE TT_SAVE_R11 "\x48\x89\x44\x24\xF0"
#define RESTORE RESTORE_R11 "\x48\x8B\x44\x24\xF0"
#define RAISE_COUNTER "\x65\x42\xFF\x04\xDD" // incl %gs:(,%r11,8)

guint tt_cache_ways(const TtCodeMap *map) {
    guint slots_per_way = 0, ways = MOST_WAYS;
    for (guint i = 0; i < map->ranges->len; i++)
        slots_per_way += tt_marks(map, tt_code_range(map, i)->address) & TT_MARK_PINNED ? 2 : 0;
    while (ways > FEWEST_WAYS && slots_per_way > SLOTS_FOR_CACHES / ways)
        ways /= 2;
    return ways;
}

// Chooses a way by the bits in %r11, and compares its key with %rax. Returns the first slot.
static guint32 put_comparison(TtEmitter *emitter, guint slots_per_way, guint ways) {
    guint32 slot = emitter->builder.slots;
    emitter->builder.slots += slots_per_way * ways;
    TT_EMIT(emitter, "\x41\x83\xE3"); // and
    tt_emit(emitter, &(guint8){(guint8)((ways - 1) * slots_per_way)}, 1);
    // The freestanding runtime gives a thread its own block at once, and %fs may lead nowhere.
    if (emitter->map->freestanding)
        TT_EMIT(emitter, "\x66\x0F\x1F\x84\0\0\0\0\0"); // nop
    else
        TT_EMIT(emitter, "\x64\x48\x33\x04\x25\0\0\0\0");    // xor %fs:0, %rax
    tt_emit_slot_use(emitter, "\x65\x4A\x39\x04\xDD", slot); // cmp %rax, %gs:(,%r11,8)
    return slot;
}

guint32 tt_emit_caller_cache(TtEmitter *emitter) {
    guint32 miss = tt_emitter_here(emitter), cache = miss + TT_CACHE_MISS;
    TT_EMIT(emitter, RESTORE "\xE9\0\0\0\0" SAVE);
    TT_EMIT(emitter, "\x48\x8B\x04\x24\x41\x89\xC3"); // mov (%rsp), %rax; mov %eax, %r11d
    guint32 slot = put_comparison(emitter, 2, emitter->cache_ways);
    tt_emit_short_branch(emitter, TT_IF_UNEQUAL, miss);
    tt_emit_slot_use(emitter, RAISE_COUNTER, slot + 1);
    g_assert(tt_emitter_here(emitter) == cache + TT_CACHE_HIT);
    TT_EMIT(emitter, RESTORE);
    tt_emit_movable_branch(emitter, cache - TT_CACHE_AROUND);
    tt_emitter_add_switch(emitter, cache, cache - TT_CACHE_AROUND);
    return cache;
}

// Its slots come just before those of the other ways.
static void put_first_way(TtEmitter *emitter) {
    static const char *const nops[] = {"", "\x90", TT_SHORT_NOP, "\x66" TT_SHORT_NOP};
    guint32 slot = emitter->builder.slots;
    emitter->builder.slots += TT_TARGET_SLOTS;
    TT_EMIT(emitter, STORE_TARGET);
    guint padding = -tt_emitter_here(emitter) % sizeof(guint32);
    tt_emit(emitter, nops[padding], padding);
    guint32 first = tt_emitter_here(emitter), other = first + TT_FIRST_OTHER;
    tt_emit_slot_use(emitter, "\x65\x4C\x39\x1C\x25", slot); // cmp %r11, %gs:
    tt_emit_short_branch(emitter, TT_IF_UNEQUAL, other);
    tt_emit_slot_use(emitter, "\x65\x4C\x8B\x1C\x25", slot + 2); // mov %gs:, %r11
    tt_emit_slot_use(emitter, TT_RAISE_SLOT, slot + 1);
    g_assert(tt_emitter_here(emitter) == first + TT_FIRST_BRANCH);
    tt_emit_movable_branch(emitter, other);
    TT_EMIT(emitter, STORE_TARGET RESTORE_R11 "\xFF\x64\x24\xE8\xCC" RESTORE_R11);
    g_assert(tt_emitter_here(emitter) == first + TT_TARGETS_FIRST);
    tt_emitter_add_switch(emitter, first, other);
}

void tt_emit_target_cache(TtEmitter *emitter, const TtInstruction *jump) {
    TtPlanBuilder *builder = &emitter->builder;
    put_first_way(emitter);

    guint32 cache = tt_emitter_here(emitter), around = cache + TT_TARGETS_AROUND;
    guint32 miss = around - TT_CACHE_SAVED;
    TT_EMIT(emitter, SAVE "\x48\x8B\x44\x24\xE8\x41\x89\xC3\x41\xC1\xEB\x02"); // mov, mov, shr
    guint32 slot =
        put_comparison(emitter, TT_TARGET_SLOTS, MAX(emitter->cache_ways / 2, FEWEST_WAYS));
    tt_emit_short_branch(emitter, TT_IF_UNEQUAL, miss);
    tt_emit_slot_use(emitter, "\x65\x4A\x8B\x04\xDD", slot + 2); // mov %gs:(,%r11,8), %rax
    tt_emit_slot_use(emitter, RAISE_COUNTER, slot + 1);
    g_assert(tt_emitter_here(emitter) == cache + TT_TARGETS_HIT);
    tt_emit_short_branch(emitter, TT_IF_GREATER, miss);
    TT_EMIT(emitter, "\x48\x89\x44\x24\xE8" RESTORE "\xFF\x64\x24\xE8" RESTORE);
    g_assert(tt_emitter_here(emitter) == around);
    tt_emitter_add_switch(emitter, cache, around);

    TT_EMIT(emitter, "\xFF\x74\x24\xE8"); // push -24(%rsp)
    tt_plan_builder_note_origin(builder, jump->address, TRUE);
    TT_EMIT(emitter, "\x8F\x44\x24\xF0"); // pop -16(%rsp)
    tt_plan_builder_note_origin(builder, jump->address, FALSE);
    tt_emit_to_area(emitter, "\xFF\x15", 2, offsetof(TtArea, by_target));
    guint32 after = tt_emitter_here(emitter);
    g_assert(after == cache + TT_AFTER_TARGETS);
    TT_EMIT(emitter, "\xFF\x64\x24\xF0\0\0\0\0");
    tt_plan_builder_set_distance(builder, tt_emitter_here(emitter) - 4, after, jump->end);
}
