#include "collector/runtime/timing/context-tree.h"

#include "collector/runtime/base/modules.h"
#include "collector/runtime/timing/callers.h"
#include "collector/runtime/timing/pacing.h"
#include "collector/runtime/timing/rpc-cache.h"
#include "collector/runtime/timing/timers.h"

#include <sys/mman.h>

// A plan has taken the user's patterns into account already.
static int64_t filters_of(TtRuntimeThread *thread, const TtArc *model) {
    const TtHeader *header = tt_runtime.header;
    if (!(header->has_filters || header->has_time_patterns) || tt_runtime.calibrating ||
        (model->flags & TT_ARC_PATCHED))
        return 0;
    return tt_rpc_cache_get(thread,
                            &(TtRpcRequest){.kind = TT_REQUEST_FILTER, .address = model->function});
}

static TtTimes *times_of(TtRuntimeThread *thread, TtPlace function) {
    TtKey key = {TT_KEY_TIMES, function, 0};
    TtTimes *times = (TtTimes *)tt_hash_table_get(thread->records, key);
    if (times || !(times = tt_arena_take(&thread->arena, sizeof *times)))
        return times;
    times->function = function;
    times->older = thread->shared->times;
    TT_PUBLISH(thread->shared->times, times);
    return tt_hash_table_put(&thread->records, key, (uintptr_t)times) ? times : NULL;
}

// `parent` is NULL for a flat context.
static TtContext *context_of(TtRuntimeThread *thread, TtContext *parent, TtPlace function,
                             uint64_t flags) {
    TtKey key = {TT_KEY_CONTEXT, function, (uintptr_t)parent};
    TtContext *context = (TtContext *)tt_hash_table_get(thread->records, key);
    if (context)
        return context;
    TtTimes *times = times_of(thread, function);
    if (!times || !(context = tt_arena_take(&thread->arena, sizeof *context)))
        return NULL;
    context->times = times;
    context->parent = parent;
    context->function = function;
    context->flags = flags;
    context->older = thread->shared->contexts;
    TT_PUBLISH(thread->shared->contexts, context);
    return tt_hash_table_put(&thread->records, key, (uintptr_t)context) ? context : NULL;
}

bool tt_tree_is_on_path(const TtContext *context, TtPlace function) {
    for (; context; context = context->parent)
        if (context->function == function)
            return true;
    return false;
}

static TtContext *callee_of(TtRuntimeThread *thread, TtContext *from, TtPlace function,
                            uint32_t *flags) {
    // A function with no times has never run in this thread, so the search can be spared.
    if (!tt_hash_table_get(thread->records, (TtKey){TT_KEY_TIMES, function, 0}) ||
        !tt_tree_is_on_path(from, function))
        return context_of(thread, from, function, 0);
    *flags |= TT_ARC_RECURSIVE;
    TtContext *anchor = from->flags & TT_CONTEXT_RECURSIVE ? from->parent : from;
    if (anchor->function == function)
        return anchor;
    return context_of(thread, anchor, function, TT_CONTEXT_RECURSIVE);
}

static bool take_path(void) {
    TtHeader *header = tt_runtime.header;
    if (tt_runtime.calibrating)
        return true;
    if (TT_READ(header->paths) < header->max_paths && !tt_chunks_are_scarce()) {
        __atomic_add_fetch(&header->paths, 1, __ATOMIC_RELAXED);
        return true;
    }
    if (!TT_READ(header->capped))
        header->capped = 1;
    return false;
}

static void insert(TtArcCache *cache, TtArc *arc) {
    uintptr_t at = tt_arc_hash(arc->from, arc->key_function, arc->key_site);
    while (cache->slots[at & cache->mask])
        at++;
    cache->slots[at & cache->mask] = arc;
}

// Sized by the arcs that are alive, so loading and unloading modules does not make it grow.
static bool rebuild_cache(TtRuntimeThread *thread) {
    size_t alive = 0, slots = thread->cache.mask + 1;
    for (const TtArc *arc = thread->shared->arcs; arc; arc = arc->older)
        alive += TT_READ(arc->key_function) != 0;
    TtArcCache cache = thread->cache;
    if (alive > slots / 8) {
        cache = (TtArcCache){tt_map_working(2 * slots * sizeof(TtArc *)), 2 * slots - 1};
        if (!cache.slots)
            return false;
        tt_prefault(cache.slots, 2 * slots * sizeof(TtArc *), true);
    }
    for (size_t i = 0; i < slots; i++)
        thread->cache.slots[i] = NULL;
    if (cache.slots != thread->cache.slots && slots * sizeof(TtArc *) >= TT_PAGE_SIZE)
        TT_SYSCALL(SYS_madvise, thread->cache.slots, slots * sizeof(TtArc *), MADV_DONTNEED);
    thread->cache.slots = cache.slots;
    TT_ORDER();
    thread->cache.mask = cache.mask;
    thread->cached = alive;
    for (TtArc *arc = thread->shared->arcs; arc; arc = arc->older)
        if (TT_READ(arc->key_function))
            insert(&cache, arc);
    return true;
}

// An arc outlives a module's stay in memory; its keys, which are addresses, do not.
static void set_keys(TtRuntimeThread *thread, TtArc *arc, const TtArc *model) {
    if (arc->key_function == model->key_function && arc->key_site == model->key_site)
        return;
    bool has_room = thread->cached <= thread->cache.mask / 4 || rebuild_cache(thread);
    if (arc->flags & TT_ARC_PATCHED)
        arc->stub = 0;
    arc->key_site = model->key_site;
    arc->return_address = model->return_address;
    arc->key_function = model->key_function;
    if (has_room && arc->key_function) {
        thread->cached++;
        insert(&thread->cache, arc);
    }
}

static TtKey key_of(const TtContext *from, const TtArc *model) {
    return (TtKey){(uintptr_t)from | (uint64_t)(model->flags & TT_ARC_KIND) << 56, model->function,
                   tt_site_key(model->site, model->variant)};
}

static TtArc *add_arc(TtRuntimeThread *thread, TtKey key, const TtArc *model, TtContext *from,
                      TtContext *to, uint32_t flags) {
    TtArc *arc = to ? tt_arena_take(&thread->arena, sizeof *arc) : NULL;
    if (!arc)
        return NULL;
    arc->first = arc->next = &tt_no_arc;
    arc->from = from;
    arc->to = to;
    arc->next_timed = flags & (TT_ARC_EXCLUDED | TT_ARC_BARE) ? UINT64_MAX : 0;
    arc->gap = tt_callers_gap(flags & TT_ARC_TAIL ? 0 : tt_arc_size(model));
    arc->size = flags & TT_ARC_PATCHED ? 0 : model->size;
    arc->flags = (uint8_t)flags;
    arc->route = model->route;
    if (!(flags & (TT_ARC_PATCHED | TT_ARC_REGION | TT_ARC_ALWAYS_TIMED)) &&
        !tt_runtime.header->time_every_call)
        arc->paced_by = &arc->pacing;
    arc->function = model->function;
    arc->site = model->site;
    arc->variant = model->variant;
    arc->serial = tt_runtime.serial;
    arc->older = thread->shared->arcs;
    TT_PUBLISH(thread->shared->arcs, arc);
    return tt_hash_table_put(&thread->records, key, (uintptr_t)arc) ? arc : NULL;
}

static TtArc *find_or_add(TtRuntimeThread *thread, TtContext *from, const TtArc *model) {
    TtKey key = key_of(from, model);
    TtArc *arc = (TtArc *)tt_hash_table_get(thread->records, key);
    if (arc)
        return arc;
    uint32_t flags = model->flags & TT_ARC_KIND;
    int64_t filters = filters_of(thread, model);
    if (filters & TT_FILTER_EXCLUDED)
        return add_arc(thread, key, model, from, from, flags | TT_ARC_EXCLUDED);
    flags |= filters & TT_FILTER_ALWAYS_TIMED ? TT_ARC_ALWAYS_TIMED : 0;
    if (flags & TT_ARC_REGION && !thread->has_regions) {
        thread->has_regions = true;
        // Its waits went unnoted while the timers had gaps, and are none of the region's.
        if (tt_pacing_has_gaps())
            thread->shared->off_cpu = tt_clock_wall() - tt_clock_cpu(0);
    }
    // Once calls go untimed, the shadow stack lacks frames, so a path of patched calls means
    // nothing and nearly each would be a new one. A region still needs what lies below it, for its
    // own time, so one that begins in a flat context gets a path of its own.
    if (tt_pacing_has_gaps() && !thread->has_regions &&
        ((flags & TT_ARC_PATCHED) || (from->flags & TT_CONTEXT_FLAT)))
        return add_arc(thread, key, model, from,
                       context_of(thread, NULL, model->function, TT_CONTEXT_FLAT), flags);
    TtContext *root = thread->base->arc->to;
    if (tt_pacing_has_gaps() && flags & TT_ARC_REGION && from->flags & TT_CONTEXT_FLAT &&
        take_path())
        return add_arc(thread, key, model, from, context_of(thread, root, model->function, 0),
                       flags);
    if (!(from->flags & TT_CONTEXT_FLAT) && (take_path() || from == root)) {
        TtContext *to = callee_of(thread, from, model->function, &flags);
        return add_arc(thread, key, model, from, to, flags);
    }
    // Beyond the cap, all contexts of the caller share one arc.
    from = context_of(thread, NULL, from->function, TT_CONTEXT_FLAT);
    if (!from)
        return NULL;
    key = key_of(from, model);
    arc = (TtArc *)tt_hash_table_get(thread->records, key);
    if (arc)
        return arc;
    TtContext *to = context_of(thread, NULL, model->function, TT_CONTEXT_FLAT);
    return add_arc(thread, key, model, from, to, flags);
}

TtArc *tt_tree_arc_like(TtRuntimeThread *thread, const TtArc *model) {
    TtContext *from = thread->top->arc->to;
    TtArc *arc = tt_tree_cached(thread, from, model->key_function, model->key_site);
    if (!arc && (arc = find_or_add(thread, from, model)))
        set_keys(thread, arc, model);
    return arc;
}

TtArc *tt_tree_arc(TtRuntimeThread *thread, const TtCall *call) {
    TtArc *arc = tt_tree_cached(thread, thread->top->arc->to, call->key_function, call->key_site);
    if (arc)
        return arc;
    int64_t start = tt_clock_wall();
    TtArc model = {
        .key_function = call->key_function,
        .key_site = call->key_site,
        .return_address = call->return_address,
        .size = call->size,
        .flags = (uint8_t)call->flags,
        .route = call->flags & TT_ARC_PATCHED ? TT_ROUTE_STUB : TT_ROUTE_HOOKS,
        .function = call->place,
    };
    if (call->function)
        model.function = tt_modules_function_place(call->function, !(call->flags & TT_ARC_PATCHED));
    TtPlace returns_to = tt_modules_place(call->return_address);
    TtPlace hook = call->hook ? tt_modules_place(call->hook) : 0;
    // An inlined function is called from where its hook stands.
    model.site = call->flags & TT_ARC_INLINED ? hook : returns_to;
    model.variant = call->flags & TT_ARC_INLINED ? returns_to : hook;
    arc = tt_tree_arc_like(thread, &model);
    tt_timing_exclude(thread, tt_clock_wall() - start);
    return arc;
}

void tt_tree_forget_module(uint32_t module) {
    for (TtRuntimeThread *thread = TT_READ(tt_runtime.threads); thread; thread = thread->older)
        for (TtArc *arc = __atomic_load_n(&thread->shared->arcs, __ATOMIC_ACQUIRE); arc;
             arc = arc->older)
            if (tt_place_module(arc->function) == module)
                TT_PUBLISH(arc->key_function, 0);
}
