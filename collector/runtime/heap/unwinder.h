// Steps through the calling thread's own stack, by rules that it keeps for each return address.
//
// It sees through return stubs and trampolines, and reads no word before it knows that it can.
#pragma once

#include "collector/protocol/heap.h"
#include "collector/runtime/base/hash-table.h"
#include "collector/runtime/base/state.h"
#include "collector/runtime/heap/frame-rules.h"

#pragma GCC visibility push(hidden)

// A frame's registers. The step that led to it read them at `*_at`, unless that is NULL.
typedef struct {
    uintptr_t pc, sp, bp;
    const uintptr_t *pc_at, *sp_at, *bp_at;
} TtCursor;

// What is known of one value of `pc`.
typedef struct {
    uintptr_t key;
    TtFrameRule rule;
    TtPlace place;
    // The last steps of paths that it made, the latest first; for the user to keep.
    struct {
        const TtHeapNode *from, *to;
    } steps[2];
} __attribute__((aligned(TT_CACHE_LINE))) TtCodeSite;

enum { TT_UNWINDER_SITES = 1024, TT_UNWINDER_PAGES = 256 };

// It starts as zeros.
typedef struct {
    TtHashTable *rules; // By place.
    uintptr_t readable[TT_UNWINDER_PAGES];
    TtCodeSite sites[TT_UNWINDER_SITES];
} TtUnwinder;

// Only a signal's context holds the stack pointer next to `pc`, which is then no return address.
TT_INLINE bool tt_cursor_is_interrupted(const TtCursor *cursor) {
    return cursor->sp_at && cursor->sp_at + 1 == cursor->pc_at;
}

// Fills in `site`. `unwinder` may be NULL here and in the next.
void tt_unwinder_describe(TtUnwinder *unwinder, const TtCursor *cursor, TtCodeSite *site);

// Goes to the caller. False if there is none, or it cannot be found.
bool tt_unwinder_step_slowly(TtUnwinder *unwinder, TtCursor *cursor, TtFrameRule rule);

// For when a module was unloaded.
void tt_unwinder_forget_addresses(TtUnwinder *unwinder);

// The result lasts until the next call.
TT_INLINE TtCodeSite *tt_unwinder_site(TtUnwinder *unwinder, const TtCursor *cursor) {
    uintptr_t key = cursor->pc << 1 | tt_cursor_is_interrupted(cursor);
    TtCodeSite *site = &unwinder->sites[(key * 0x9E3779B97F4A7C15U >> 40) % TT_UNWINDER_SITES];
    if (TT_UNLIKELY(site->key != key)) {
        tt_unwinder_describe(unwinder, cursor, site);
        site->key = key;
    }
    return site;
}

// Most frames lie in the page of the return address that led to them.
TT_INLINE bool tt_unwinder_step(TtUnwinder *unwinder, TtCursor *cursor, TtFrameRule rule) {
    const uintptr_t *frame =
        (const uintptr_t *)((rule.kind == TT_FRAME_FROM_SP ? cursor->sp : cursor->bp) +
                            rule.offset);
    const uintptr_t *bp_at = (const uintptr_t *)((const char *)frame + rule.bp_offset);
    uintptr_t known = (uintptr_t)cursor->pc_at;
    if (TT_UNLIKELY((rule.kind != TT_FRAME_FROM_SP && rule.kind != TT_FRAME_FROM_BP) ||
                    rule.bp > TT_BP_AT_FRAME || (uintptr_t)frame <= cursor->sp ||
                    (((uintptr_t)frame ^ known) | ((uintptr_t)bp_at ^ known)) >= TT_PAGE_SIZE))
        return tt_unwinder_step_slowly(unwinder, cursor, rule);
    cursor->pc = frame[-1];
    cursor->pc_at = frame - 1;
    cursor->sp = (uintptr_t)frame;
    cursor->sp_at = NULL;
    cursor->bp_at = rule.bp ? bp_at : NULL;
    cursor->bp = rule.bp ? *bp_at : cursor->bp;
    return cursor->pc != 0;
}

#pragma GCC visibility pop
