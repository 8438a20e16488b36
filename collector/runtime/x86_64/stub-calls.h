// Reads from a stub which call it has brought to the runtime; protocol/stubs.h draws the stubs.
#pragma once

#include "collector/runtime/base/modules.h"
#include "collector/runtime/counters/call-counters.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/x86_64/code.h"

// From a function's entry to its trampoline: a short jump, a hop, and for a PLT entry one more.
enum { TT_MOST_JUMPS = 3 };

TT_INLINE uint64_t tt_stub_callee(uintptr_t after) {
    return tt_callee_of(*(const TtUnaligned64 *)(after - TT_AFTER_FUNCTION), after);
}

// `after` is that of the callee's trampoline.
TT_INLINE TtCountedCall tt_stub_call(const TtPatchEntry *entry, uintptr_t after) {
    return (TtCountedCall){
        .key = tt_site_key(0, entry->trampoline),
        .function = tt_stub_callee(after) & TT_CALLEE_ADDRESS,
        .body = after + TT_AFTER_BODY,
        .sp = (uintptr_t)&entry->return_address,
    };
}

// The slot, plus one, of a cache's first key. `mask` is where the cache has its mask.
TT_INLINE uint32_t tt_stub_first_key(uintptr_t mask) {
    return *(const TtUnaligned32 *)(mask + TT_MASK_TO_KEYS) / sizeof(uint64_t) + 1;
}

// Works out the way as the cache's own code does.
TT_INLINE void tt_stub_choose_way(TtCountedCall *call, uintptr_t mask, uintptr_t key,
                                  uintptr_t bits) {
    call->way = tt_stub_first_key(mask) + (bits & *(const uint8_t *)mask);
#ifdef TT_FREESTANDING
    call->way_key = key;
#else
    call->way_key = key ^ (uintptr_t)__builtin_thread_pointer();
#endif
}

TT_INLINE void tt_stub_read_caller(const TtPatchEntry *entry, TtCountedCall *call) {
    *call = tt_stub_call(entry, entry->trampoline);
    call->key ^= entry->return_address;
    call->site = entry->return_address;
    call->flags = TT_COUNTER_LOOKED_UP;
    if (tt_stub_callee(entry->trampoline) & TT_CALLEE_CACHED) {
        uintptr_t cache =
            entry->trampoline - *(const TtUnaligned32 *)(entry->trampoline - TT_AFTER_CACHE);
        call->branch = cache + TT_CACHE_HIT + TT_CACHE_SAVED;
        tt_stub_choose_way(call, cache + TT_CACHE_MASK, entry->return_address,
                           entry->return_address);
    }
}

TT_INLINE const TtSiteRecord *tt_stub_site(const TtPatchEntry *entry) {
    return (const TtSiteRecord *)(entry->trampoline + TT_AFTER_SITE_RECORD);
}

// Returns the `after` of the callee's trampoline.
TT_INLINE uintptr_t tt_stub_read_site(const TtPatchEntry *entry, TtCountedCall *call) {
    const int8_t *after = (const int8_t *)entry->trampoline;
    const int8_t *stub = after + 2 + after[1] - TT_STUB_FAST;
    uintptr_t trampoline = entry->trampoline + (intptr_t)tt_stub_site(entry)->trampoline;
    *call = tt_stub_call(entry, trampoline);
    call->site = call->function + (intptr_t)tt_stub_site(entry)->site;
    call->branch = (uintptr_t)stub + TT_STUB_BRANCH;
    call->slot = *(const TtUnaligned32 *)(stub + TT_STUB_SLOT) / sizeof(uint64_t) + 1;
    return trampoline;
}

// The `after` of the trampoline that a jump to `target` comes to before it does anything, or 0.
TT_INLINE uintptr_t tt_stub_find_trampoline(uintptr_t target) {
    for (int jumps = 0; jumps <= TT_MOST_JUMPS && target; jumps++) {
        const TtArea *area = tt_patch_area_at(target);
        if (area && tt_is_cache(target))
            target = tt_jump_destination(target - TT_CACHE_AROUND);
        if (area && target)
            return tt_calls_through(target, &area->by_caller) ? target + TT_AFTER_CALL : 0;
        target = !area && tt_modules_hold(target) ? tt_jump_destination(target) : 0;
    }
    return 0;
}

// Returns that of the jump's target, and makes the jump go on past it.
TT_INLINE uintptr_t tt_stub_read_target(TtPatchEntry *entry, TtCountedCall *call) {
    uintptr_t after = tt_stub_find_trampoline(entry->target);
    *call = after ? tt_stub_call(entry, after)
                  : (TtCountedCall){.function = entry->target,
                                    .body = entry->target,
                                    .sp = (uintptr_t)&entry->return_address,
                                    .flags = TT_COUNTER_IGNORED};
    call->key = tt_site_key(entry->target, entry->trampoline);
    int32_t to_end = (int32_t)(*(const TtUnaligned32 *)(entry->trampoline + TT_AFTER_JUMP_END));
    call->site = entry->trampoline + (intptr_t)to_end;
    uintptr_t cache = entry->trampoline - TT_AFTER_TARGETS;
    tt_stub_choose_way(call, cache + TT_TARGETS_MASK, entry->target, entry->target >> 2);
    call->first_way = tt_stub_first_key(cache + TT_TARGETS_MASK) - TT_TARGET_SLOTS;
    call->first_key = entry->target;
    call->branch = cache - TT_TARGETS_FIRST + TT_FIRST_BRANCH;
    entry->target = call->body;
    return after;
}
