#include "collector/runtime/heap/paths.h"

#include "collector/runtime/base/modules.h"

#include <sys/mman.h>

enum {
    FIRST_ROOM = 64,
    // A path has a node for each call site, so there are more of them than of paths of functions.
    NODES_PER_PATH = 4,
    // Of a deeper stack, this many frames at each end are checked. Otherwise a recursion that
    // allocates at each level would take time in the square of its depth.
    CHECKED_FRAMES = 1024,
    // Only a damaged stack, which leads in a circle through signal frames, gets this far.
    MOST_FRAMES = 1 << 24,
};

struct TtKeptFrame {
    TtCursor cursor;        // `bp_at` is NULL unless `needs_bp`.
    const TtHeapNode *node; // NULL beyond the cap.
    bool needs_bp;          // It or a frame further out was found through its frame pointer.
    // The last account for an allocator that it called.
    uintptr_t account_key;
    TtHeapAccount *account;
};

static uint64_t node_count;

void tt_heap_paths_begin_process(void) {
    node_count = 0;
}

static const TtHeapNode *new_node(TtHeapPaths *paths, const TtHeapNode *parent, TtPlace place,
                                  uint64_t flags) {
    TtHeapNode *node = tt_arena_take(&paths->arena, sizeof *node);
    if (node)
        *node = (TtHeapNode){parent, place, flags};
    return node;
}

static const TtHeapNode *root(TtHeapPaths *paths, const TtHeapNode **node, uint64_t flags) {
    return *node ? *node : (*node = new_node(paths, NULL, 0, flags));
}

// Recursion goes back to its site's earlier step, unless that would drop a site from the path. So
// a tree that is built by two recursive calls has a few paths, and not one for each of its nodes.
static const TtHeapNode *make_step(TtHeapPaths *paths, const TtHeapNode *from, TtPlace place,
                                   uint64_t flags) {
    bool may_fold = true;
    const TtHeapNode *earlier = from;
    for (; earlier->parent && earlier->place != place; earlier = earlier->parent)
        may_fold &= !(earlier->flags & TT_HEAP_NODE_FIRST);
    if (earlier->parent && may_fold)
        return earlier;
    if (from != paths->beyond_cap &&
        (TT_READ(node_count) >= NODES_PER_PATH * (uint64_t)tt_runtime.header->max_paths ||
         tt_chunks_are_scarce()))
        return NULL;
    __atomic_add_fetch(&node_count, 1, __ATOMIC_RELAXED);
    return new_node(paths, from, place, flags | (earlier->parent ? 0 : TT_HEAP_NODE_FIRST));
}

static const TtHeapNode *step(TtHeapPaths *paths, const TtHeapNode *from, TtCodeSite *site) {
    if (site->steps[0].from == from)
        return site->steps[0].to;
    if (site->steps[1].from == from)
        return site->steps[1].to;
    if (!from || !site->place || site->rule.kind == TT_FRAME_SIGNAL)
        return from;
    uint64_t flags = site->key & 1 ? TT_HEAP_NODE_INTERRUPTED : 0;
    TtKey key = {(uintptr_t)from, site->place, flags};
    const TtHeapNode *to = (const TtHeapNode *)tt_hash_table_get(paths->steps, key);
    if (!to && (to = make_step(paths, from, site->place, flags)))
        tt_hash_table_put(&paths->steps, key, (uintptr_t)to);
    site->steps[1] = site->steps[0];
    site->steps[0].from = from;
    return site->steps[0].to = to;
}

static __attribute__((noinline)) bool make_room(TtHeapPaths *paths, size_t fresh) {
    size_t room = paths->room ? 2 * paths->room : FIRST_ROOM;
    TtKeptFrame *frames = room <= MOST_FRAMES ? tt_map_working(2 * room * sizeof *frames) : NULL;
    if (!frames)
        return false;
    for (size_t i = 0; i < paths->depth; i++)
        frames[i] = paths->kept[i];
    for (size_t i = 0; i < fresh; i++)
        frames[room + i] = paths->fresh[i];
    if (paths->kept)
        TT_SYSCALL(SYS_madvise, paths->kept, 2 * paths->room * sizeof *frames, MADV_DONTNEED);
    paths->kept = frames;
    paths->fresh = frames + room;
    paths->room = room;
    return true;
}

// Looks from the frame before `inner` out to `outer`. Returns the first that has changed, or NULL.
// So it reads only words that unwinding would.
TT_INLINE const TtKeptFrame *find_change(const TtKeptFrame *inner, const TtKeptFrame *outer) {
    while (inner-- > outer) {
        const TtCursor *cursor = &inner->cursor;
        if (*cursor->pc_at != cursor->pc || (cursor->bp_at && *cursor->bp_at != cursor->bp) ||
            (TT_UNLIKELY(cursor->sp_at) && *cursor->sp_at != cursor->sp))
            return inner;
    }
    return NULL;
}

TT_INLINE const TtKeptFrame *find_change_outside(const TtKeptFrame *kept,
                                                 const TtKeptFrame *frame) {
    if (TT_LIKELY(frame - kept <= 2L * CHECKED_FRAMES))
        return find_change(frame, kept);
    const TtKeptFrame *changed = find_change(frame, frame - CHECKED_FRAMES);
    return changed ? changed : find_change(kept + CHECKED_FRAMES, kept);
}

// Whether the stack from `cursor` on is that of a kept frame, which is then number `*count` - 1.
// Otherwise `*count` falls to leave out those that no frame further out can be.
TT_INLINE bool meets_kept(TtKeptFrame *kept, size_t *count, const TtCursor *cursor) {
    while (*count > 0 && kept[*count - 1].cursor.sp < cursor->sp)
        --*count;
    if (*count == 0)
        return false;
    TtKeptFrame *frame = &kept[*count - 1];
    if (frame->cursor.sp != cursor->sp || frame->cursor.pc != cursor->pc ||
        (frame->needs_bp && frame->cursor.bp != cursor->bp) ||
        TT_UNLIKELY(tt_cursor_is_interrupted(&frame->cursor) != tt_cursor_is_interrupted(cursor)))
        return false;
    const TtKeptFrame *changed = find_change_outside(kept, frame);
    if (changed) {
        *count = changed - kept + 1;
        return false;
    }
    frame->cursor.pc_at = cursor->pc_at;
    frame->cursor.sp_at = cursor->sp_at;
    frame->cursor.bp_at = frame->needs_bp ? cursor->bp_at : NULL;
    return true;
}

// Puts the fresh frames on top of the kept ones. `from` is the node of the innermost of those.
static void keep_fresh(TtHeapPaths *paths, size_t fresh, const TtHeapNode *from) {
    bool needs_bp = paths->depth > 0 && paths->kept[paths->depth - 1].needs_bp;
    while (fresh-- > 0) {
        TtKeptFrame *frame = &paths->kept[paths->depth++];
        frame->cursor = paths->fresh[fresh].cursor;
        TtCodeSite *site = tt_unwinder_site(&paths->unwinder, &frame->cursor);
        TtFrameRule rule = site->rule;
        needs_bp = rule.kind == TT_FRAME_FROM_SP
                       ? rule.bp == TT_BP_AT_BP || (needs_bp && rule.bp == TT_BP_KEPT)
                       : rule.kind < TT_FRAME_SIGNAL;
        frame->needs_bp = needs_bp;
        frame->cursor.bp_at = needs_bp ? frame->cursor.bp_at : NULL;
        frame->node = from = step(paths, from, site);
        frame->account_key = 0;
    }
}

// Makes the kept frames those of the present stack. False if there is no memory.
static __attribute__((noinline)) bool unwind(TtHeapPaths *paths, TtCursor cursor, size_t count) {
    const TtHeapNode *from;
    size_t fresh = 0;
    for (;;) {
        if (TT_UNLIKELY(count + fresh >= paths->room) && !make_room(paths, fresh))
            return false;
        paths->fresh[fresh++].cursor = cursor;
        TtFrameRule rule = tt_unwinder_site(&paths->unwinder, &cursor)->rule;
        if (!tt_unwinder_step(&paths->unwinder, &cursor, rule)) {
            count = 0;
            from = rule.kind == TT_FRAME_OUTERMOST || !cursor.pc
                       ? root(paths, &paths->whole, 0)
                       : root(paths, &paths->cut, TT_HEAP_NODE_CUT);
            break;
        }
        if (meets_kept(paths->kept, &count, &cursor)) {
            from = paths->kept[count - 1].node;
            break;
        }
    }
    paths->depth = count;
    keep_fresh(paths, fresh, from);
    return true;
}

static TtHeapAccount *find_account(TtHeapPaths *paths, const TtHeapNode *node, uintptr_t allocator,
                                   uintptr_t account_key) {
    TtKey key = {(uintptr_t)node, account_key, 0};
    TtHeapAccount *account = (TtHeapAccount *)tt_hash_table_get(paths->accounts, key);
    if (account || !node)
        return account;
    bool has_room = node->parent == paths->beyond_cap || !tt_chunks_are_scarce();
    account = has_room ? tt_arena_take(&paths->arena, sizeof *account) : NULL;
    if (!account || !tt_hash_table_put(&paths->accounts, key, (uintptr_t)account))
        return NULL;
    account->smallest = UINT64_MAX;
    account->owner = paths->owner;
    account->node = node;
    account->allocator = tt_modules_place(allocator);
    account->older = paths->shared->accounts;
    TT_PUBLISH(paths->shared->accounts, account);
    return account;
}

// Beyond the cap, a path keeps only the call of the allocator.
static __attribute__((noinline)) void open_account(TtHeapPaths *paths, TtKeptFrame *frame,
                                                   uintptr_t allocator, uintptr_t key) {
    frame->account_key = key;
    frame->account = frame->node ? find_account(paths, frame->node, allocator, key) : NULL;
    if (frame->account)
        return;
    const TtHeapNode *node = step(paths, root(paths, &paths->beyond_cap, TT_HEAP_NODE_BEYOND_CAP),
                                  tt_unwinder_site(&paths->unwinder, &frame->cursor));
    frame->account = find_account(paths, node, allocator, key);
}

TtHeapAccount *tt_heap_paths_account(TtHeapPaths *paths, const TtCursor *caller,
                                     uintptr_t allocator, uint64_t size) {
    uint32_t removals = TT_READ(tt_modules_removals);
    if (TT_UNLIKELY(paths->removals != removals)) {
        paths->removals = removals;
        paths->depth = 0;
        tt_unwinder_forget_addresses(&paths->unwinder);
    }
    size_t count = paths->depth;
    if (meets_kept(paths->kept, &count, caller))
        paths->depth = count;
    else if (!unwind(paths, *caller, count))
        return NULL;
    TtKeptFrame *frame = &paths->kept[paths->depth - 1];
    uintptr_t key = allocator << 8 | (size > 1 ? 64 - __builtin_clzll(size - 1) : 0);
    if (frame->account_key != key)
        open_account(paths, frame, allocator, key);
    return frame->account;
}
