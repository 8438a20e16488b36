// Finds and makes the arcs and contexts of a thread's calling-context tree. A context is a call
// path, and an arc is the calls of one function from one site in one context.
//
// The sampler's tree, host/sample/sample-tree.h, shares no code with this one. This grows by one
// call at a time, in shared memory, inside any function or signal handler and without libc.
#pragma once

#include "collector/runtime/timing/threads.h"

// A call as a hook sees it.
typedef struct {
    uintptr_t key_function, key_site; // What the fast path compares.
    uintptr_t function;               // An address, or 0 if `place` is given.
    TtPlace place;
    uintptr_t return_address;
    uintptr_t hook; // Where a compiler's hook was called from; otherwise 0.
    uintptr_t sp;
    uint32_t size;  // As in TtArc.
    uint32_t flags; // Within TT_ARC_KIND.
} TtCall;

// Tells apart the copies of a function that were inlined into one caller.
TT_INLINE uintptr_t tt_site_key(uintptr_t return_address, uintptr_t hook) {
    return return_address ^ (hook << 32 | hook >> 32);
}

TT_INLINE uintptr_t tt_arc_hook(const TtArc *arc) {
    return tt_site_key(0, arc->key_site ^ arc->return_address);
}

// From the callee's stack pointer to the top of its machine frame.
TT_INLINE uintptr_t tt_arc_size(const TtArc *arc) {
    return arc->flags & TT_ARC_PATCHED ? sizeof(uintptr_t) : arc->size;
}

enum { TT_ARC_HASH_FACTOR = 0x61C88647, TT_ARC_HASH_SHIFT = 24 };

// A hook has `from` only after a slow load, so it is added after the multiplication.
TT_INLINE uintptr_t tt_arc_hash(const TtContext *from, uintptr_t function, uintptr_t site) {
    return (((site + 2 * function) * TT_ARC_HASH_FACTOR >> TT_ARC_HASH_SHIFT) + (uintptr_t)from) >>
           3;
}

// The arc with these keys, if it is cached.
TT_INLINE TtArc *tt_tree_cached(const TtRuntimeThread *thread, const TtContext *from,
                                uintptr_t function, uintptr_t site) {
    for (uintptr_t at = tt_arc_hash(from, function, site);; at++) {
        TtArc *arc = thread->cache.slots[at & thread->cache.mask];
        if (TT_UNLIKELY(!arc) ||
            TT_LIKELY(arc->key_site == site && arc->key_function == function && arc->from == from))
            return arc;
    }
}

// The arc for a call from the top frame, made if need be. NULL when there is no memory for it.
TtArc *tt_tree_arc(TtRuntimeThread *thread, const TtCall *call);

// The same for a call that was first seen as `model`, in any context, thread or parent process.
TtArc *tt_tree_arc_like(TtRuntimeThread *thread, const TtArc *model);

bool tt_tree_is_on_path(const TtContext *context, TtPlace function);

// Makes every thread look up anew the calls into a module that was unloaded.
void tt_tree_forget_module(uint32_t module);
