#include "collector/host/patch/x86_64/stubs.h"

#include "collector/host/patch/traces.h"
#include "collector/host/patch/x86_64/caches.h"
#include "collector/protocol/heap.h"
#include "collector/protocol/stubs.h"

enum {
    // A stub with its own copy of the displaced instructions spares each call a jump. Longer ones
    // hold a loop, and are not worth the room.
    LONGEST_OWN_COPY = 16,
    // In a module with more sites, the copies would take hundreds of megabytes.
    MOST_OWN_COPIES = 1 << 20,
    STUB_ALIGNMENT = 16,
    FETCH_BLOCK = 64, // A stub with a copy begins a cache line, so that most fit in one.
    SLOW_PATH_BYTES = TT_AFTER_CALL + TT_AFTER_SITE_RECORD + sizeof(TtSiteRecord),
    GUARD_BYTES = 16,
    TO_SLOT_BYTES = 6,
};

#define TO_RESUME "\xFF\x64\x24\xF0"  // jmp *-16(%rsp)
#define RESUME "\x4C\x8B\x5C\x24\xA0" // mov -96(%rsp), %r11

static gboolean has_own_copies(const TtEmitter *emitter) {
    return emitter->map->call_sites->len <= MOST_OWN_COPIES;
}

// Pads the code so that it is aligned after another `bytes`.
static void align_after(TtEmitter *emitter, guint32 bytes) {
    tt_emit(emitter, (const guint8[FETCH_BLOCK]){0},
            -(tt_emitter_here(emitter) + bytes) %
                (has_own_copies(emitter) ? FETCH_BLOCK : STUB_ALIGNMENT));
}

static guint64 body_of(const TtCodeRange *range) {
    return range->way == TT_WAY_JUMP ? range->site : range->address;
}

// As heap.h draws it.
static void put_heap_hook(TtEmitter *emitter, const TtCodeRange *range) {
    tt_emit(emitter, TT_SAVE_R11 "\x4C\x8D\x1D", 8); // lea
    tt_emit(emitter, &(guint32){TO_SLOT_BYTES + sizeof(TtAllocatorRecord)}, sizeof(guint32));
    tt_emit_to_area(emitter, "\xFF\x25", 2, offsetof(TtArea, heap));
    tt_plan_builder_append_address(&emitter->builder, range->address);
    tt_emit(emitter, &range->allocator, sizeof range->allocator);
}

// Appends a copy of a function's beginning, and a jump to the rest.
static void put_beginning(TtEmitter *emitter, const TtCodeRange *range, gboolean is_move) {
    if (range->allocator)
        put_heap_hook(emitter, range);
    guint32 start = tt_emit_copies(emitter, range, body_of(range), range->trace.end, is_move);
    if (range->trace.next)
        tt_emit_copies(emitter, range, range->trace.next, range->trace.next_end, FALSE);
    if (range->trace.end > range->moved_end || range->trace.next)
        g_array_append_vals(emitter->builder.traces, &(TtAreaSpan){start, tt_emitter_here(emitter)},
                            1);
}

// Goes on into a function, past its entry patch; or without one, through a GOT slot.
static void put_fast_path(TtEmitter *emitter, const TtCodeRange *callee, guint64 slot) {
    if (!callee) {
        tt_emit_to_module(emitter, "\xFF\x25", 2, slot);
    } else if (!callee->trampoline || (callee->moved_end <= body_of(callee) + LONGEST_OWN_COPY &&
                                       has_own_copies(emitter))) {
        put_beginning(emitter, callee, FALSE);
    } else {
        tt_emit_to_area(emitter, "\xE9", 1, callee->trampoline + TT_AFTER_CALL + TT_AFTER_BODY);
    }
}

// Returns where the cache begins. The trampoline's function has to follow at once.
static guint32 put_caller_cache(TtEmitter *emitter, const TtCodeRange *callee, guint64 got_slot) {
    TtPlanBuilder *builder = &emitter->builder;
    align_after(emitter, TT_CACHE_MISS);
    guint32 cache = tt_emit_caller_cache(emitter);
    put_fast_path(emitter, callee, got_slot);
    tt_plan_builder_note_origin(builder, callee ? body_of(callee) : got_slot, FALSE);
    tt_emit(emitter, (const guint8[8]){0}, (4 - tt_emitter_here(emitter)) % 8);
    tt_emit(emitter, &(guint32){tt_emitter_here(emitter) + TT_AFTER_CACHE - cache}, 4);
    tt_plan_builder_set_32(builder, cache - 4, tt_emitter_here(emitter) + sizeof(guint64) - cache);
    return cache;
}

static guint32 put_entry(TtEmitter *emitter, guint64 function, guint32 slot) {
    tt_plan_builder_align(&emitter->builder, 8);
    guint32 word = tt_emitter_here(emitter);
    gboolean looks_up =
        slot == offsetof(TtArea, by_caller) || slot == offsetof(TtArea, go_by_caller);
    // A distance is the same in every process that maps a prelinked area; an address is not.
    if (looks_up) {
        tt_emit(emitter, &(guint64){function & ~TT_CALLEE_ADDRESS}, sizeof function);
        tt_plan_builder_set_distance(&emitter->builder, word, word + TT_AFTER_FUNCTION, function);
    } else {
        tt_plan_builder_append_address(&emitter->builder, function);
    }
    guint32 entry = tt_emitter_here(emitter);
    tt_emit_to_area(emitter, "\xFF\x15", 2, slot);
    if (looks_up)
        tt_emit(emitter, (const guint8[]){TT_IF_NOT_GREATER, TT_AFTER_BODY - 2}, 2);
    if (slot != offsetof(TtArea, open))
        TT_EMIT(emitter, TO_RESUME RESUME);
    return entry;
}

static guint32 put_callee_entry(TtEmitter *emitter, guint64 function, guint64 flags) {
    if (!emitter->map->times_every_call)
        return put_entry(emitter, function | flags, offsetof(TtArea, by_caller));
    return put_entry(emitter, function,
                     flags & TT_CALLEE_NEVER_TIMED ? offsetof(TtArea, count)
                                                   : offsetof(TtArea, enter));
}

static guint64 callee_flags(const TtEmitter *emitter, gboolean never, gboolean always,
                            gboolean may_cache) {
    gboolean cached = may_cache && !always && !emitter->map->times_every_call;
    return (never ? TT_CALLEE_NEVER_TIMED : 0) | (always ? TT_CALLEE_ALWAYS_TIMED : 0) |
           (cached ? TT_CALLEE_CACHED : 0);
}

// A child has to come to the runtime before it uses a counter, and a timed call's end does.
static gboolean keeps_timer(const TtCodeRange *range) {
    return (range->traits & (TT_RANGE_KEEPS_TIMER | TT_RANGE_MAY_FORK | TT_RANGE_CLONES)) != 0;
}

static void put_function_entry(TtEmitter *emitter, TtCodeRange *range) {
    guint marks = tt_marks(emitter->map, range->address);
    guint64 flags = callee_flags(emitter, (marks & TT_MARK_SENSITIVE) != 0, keeps_timer(range),
                                 !(range->traits & (TT_RANGE_GO | TT_RANGE_GO_SIGNALS)) &&
                                     marks & TT_MARK_PINNED &&
                                     range->moved_end <= body_of(range) + LONGEST_OWN_COPY);
    flags |= range->traits & TT_RANGE_LOCKS ? TT_CALLEE_LOCKS : 0;
    guint32 cache = flags & TT_CALLEE_CACHED ? put_caller_cache(emitter, range, 0) : 0;
    if (range->traits & TT_RANGE_CLONES)
        range->trampoline = put_entry(emitter, range->address, offsetof(TtArea, withdraw));
    else if (range->traits & TT_RANGE_GO)
        range->trampoline = put_entry(emitter, range->address, offsetof(TtArea, go_by_caller));
    else if (range->traits & TT_RANGE_RETURNS_PATCHED)
        range->trampoline = put_entry(emitter, range->address, offsetof(TtArea, open));
    else
        range->trampoline = put_callee_entry(emitter, range->address, flags);
    range->way_in = cache ? cache : range->trampoline;
}

void tt_emit_function(TtEmitter *emitter, TtCodeRange *range) {
    tt_plan_builder_note_origin(&emitter->builder, body_of(range), FALSE);
    range->trace = range->allocator ? (TtTrace){range->moved_end, .jumps_back = TRUE}
                                    : tt_trace_choose(emitter->map, range, body_of(range));
    if (range->traits & TT_RANGE_UNCOUNTED)
        range->way_in = range->trampoline = tt_emitter_here(emitter);
    else
        put_function_entry(emitter, range);
    put_beginning(emitter, range, TRUE);
    if (range->traits & TT_RANGE_GO_SIGNALS) {
        tt_plan_builder_note_origin(&emitter->builder, body_of(range), FALSE);
        range->way_in = tt_emitter_here(emitter);
        tt_emit_to_area(emitter, "\xFF\x15", 2, offsetof(TtArea, go_signal));
        tt_emit_to_area(emitter, "\xE9", 1, range->trampoline);
    }
}

void tt_emit_imports(TtEmitter *emitter) {
    const TtCodeMap *map = emitter->map;
    for (guint i = 0; i < map->import_sites->len; i++) {
        TtInstruction site;
        tt_code_map_decode(map, g_array_index(map->import_sites, guint64, i), &site);
        TtImport *import = tt_is_direct(&site) ? NULL : tt_code_map_import(map, site.target);
        if (!import || !import->wanted || import->trampoline)
            continue;
        tt_plan_builder_note_origin(&emitter->builder, import->slot, FALSE);
        guint64 flags = callee_flags(emitter, import->sensitive, import->keeps_timer, TRUE) |
                        (import->locks ? TT_CALLEE_LOCKS : 0);
        guint32 cache =
            flags & TT_CALLEE_CACHED ? put_caller_cache(emitter, NULL, import->slot) : 0;
        import->trampoline = put_callee_entry(emitter, import->slot, flags | TT_CALLEE_LIBRARY);
        import->way_in = cache ? cache : import->trampoline;
        put_fast_path(emitter, NULL, import->slot);
    }
}

// The stub follows at once.
static void put_slow_path(TtEmitter *emitter, const TtCallSite *site, guint8 to_fast) {
    guint64 function = site->callee ? site->callee->address : site->slot;
    guint32 trampoline = site->callee ? site->callee->trampoline : site->import->trampoline;
    gboolean is_go = site->callee && site->callee->traits & TT_RANGE_GO;
    tt_emit_to_area(emitter, "\xFF\x15", 2,
                    is_go ? offsetof(TtArea, go_by_site) : offsetof(TtArea, by_site));
    guint32 after = tt_emitter_here(emitter);
    tt_emit(emitter, (const guint8[]){TT_IF_NOT_GREATER, to_fast}, 2);
    TT_EMIT(emitter, TO_RESUME);
    TtSiteRecord record = {(gint32)(trampoline + TT_AFTER_CALL - after),
                           (gint32)(site->address + site->size - function), site->is_jump};
    tt_emit(emitter, &record, sizeof record);
}

// gmon.out is written from the runtime's counters, so its calls need them. And only the frame of a
// library call tells who has caused a callback.
static gboolean is_plain(const TtCodeMap *map, const TtCallSite *site) {
    if (map->freestanding || map->calls_mcount)
        return FALSE;
    if (!site->callee)
        return site->import && site->import->is_leaf && !site->import->keeps_timer;
    return !keeps_timer(site->callee) &&
           !(tt_marks(map, site->callee->address) & TT_MARK_SENSITIVE);
}

guint32 tt_count_plain_sites(const TtCodeMap *map) {
    guint32 count = 0;
    for (guint i = 0; i < map->call_sites->len; i++)
        count += is_plain(map, &g_array_index(map->call_sites, TtCallSite, i));
    return count;
}

static guint32 take_slot(TtEmitter *emitter, const TtCallSite *site) {
    if (!is_plain(emitter->map, site))
        return emitter->builder.slots++;
    guint64 start = tt_elf_info(emitter->map->elf)->start;
    TtPlainSite row = {(site->callee ? site->callee->address : site->slot) - start,
                       site->address + site->size - start};
    return g_array_append_val(emitter->builder.plain_sites, row)->len - 1;
}

static void put_counter_stub(TtEmitter *emitter, TtCallSite *site) {
    TtPlanBuilder *builder = &emitter->builder;
    guint guard = site->callee && site->import ? GUARD_BYTES : 0;
    align_after(emitter, SLOW_PATH_BYTES + (guard ? TO_SLOT_BYTES : 0));
    guint64 origin = site->callee ? body_of(site->callee) : site->slot;
    tt_plan_builder_note_origin(builder, origin, FALSE);
    guint32 bound_elsewhere = tt_emitter_here(emitter);
    if (guard)
        tt_emit_to_module(emitter, "\xFF\x25", 2, site->slot);
    guint32 slow = tt_emitter_here(emitter);
    put_slow_path(emitter, site,
                  SLOW_PATH_BYTES + guard + TT_STUB_FAST - TT_AFTER_CALL - TT_SHORT_JUMP_BYTES);
    site->stub = tt_emitter_here(emitter);
    if (guard) {
        // The linker's own stubs may use %r11 too. The guard takes about their time.
        if (site->through_plt)
            tt_plan_builder_note_origin(builder, origin, FALSE);
        tt_emit_to_module(emitter, TT_GUARD_START, 3, site->callee->address);
        tt_plan_builder_note_origin(builder, origin, FALSE);
        tt_emit_to_module(emitter, "\x4C\x39\x1D", 3, site->slot); // cmp
        tt_plan_builder_note_origin(builder, origin, FALSE);
        tt_emit_short_branch(emitter, TT_IF_UNEQUAL, bound_elsewhere);
    }
    guint32 start = tt_emitter_here(emitter);
    tt_emit_slot_use(emitter, TT_RAISE_SLOT, take_slot(emitter, site));
    // Samples here hold the delay of the program's own call. They pass as overhead where a jump
    // back, whose samples cannot be told from the function's, adds the like.
    if (site->import || !site->callee->trace.jumps_back)
        tt_plan_builder_note_origin(builder, origin, FALSE);
    tt_emit_movable_branch(emitter, slow);
    tt_emitter_add_switch(emitter, start, slow);
    put_fast_path(emitter, site->callee, site->slot);
}

// The jumps with neither a callee nor a GOT slot have been moved, and are counted in their copies.
void tt_emit_site_stubs(TtEmitter *emitter, gboolean of_library_calls) {
    GArray *sites = emitter->map->call_sites;
    for (guint i = 0; i < sites->len; i++) {
        TtCallSite *site = &g_array_index(sites, TtCallSite, i);
        if ((site->import && !site->callee) != of_library_calls)
            continue;
        if (site->callee || site->import) {
            put_counter_stub(emitter, site);
        } else if (site->slot) {
            site->stub = tt_emitter_here(emitter);
            tt_emit_counted_jump(emitter, site);
        }
    }
}
