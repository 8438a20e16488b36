#include "collector/host/sample/address-space.h"

#include "collector/host/sample/stubs.h"
#include "collector/host/sample/symbol-list.h"
#include "collector/host/unwind/unwind.h"

#include <sys/stat.h>
#include <unistd.h>

// Only a damaged stack, which leads in a circle through signal frames, gets this far.
enum { MAX_FRAMES = 1 << 16 };

typedef struct {
    guint64 start, end, offset, inode;
    TtCodeModule *module;
} Region;

struct TtAddressSpace {
    TtCode *code;
    GPid pid;
    GArray *regions; // In order of address, without overlap.
    TtSymbolList *perf_map;
    TtStubs *stubs; // May be NULL.
};

TtAddressSpace *tt_address_space_new(TtCode *code, GPid pid, const TtAddressSpace *parent) {
    TtAddressSpace *space = g_new(TtAddressSpace, 1);
    *space = (TtAddressSpace){code, pid,
                              .regions = parent ? g_array_copy(parent->regions)
                                                : g_array_new(FALSE, FALSE, sizeof(Region))};
    space->stubs = parent && parent->stubs ? g_rc_box_acquire(parent->stubs) : NULL;
    return space;
}

void tt_address_space_free(TtAddressSpace *space) {
    g_array_unref(space->regions);
    g_clear_pointer(&space->perf_map, tt_symbol_list_free);
    g_clear_pointer(&space->stubs, g_rc_box_release);
    g_free(space);
}

// The index of the first region that ends beyond `address`.
static guint search(const TtAddressSpace *space, guint64 address) {
    guint low = 0, high = space->regions->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(space->regions, Region, middle).end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Region *find_region(const TtAddressSpace *space, guint64 address) {
    guint index = search(space, address);
    if (index == space->regions->len)
        return NULL;
    const Region *region = &g_array_index(space->regions, Region, index);
    return region->start <= address ? region : NULL;
}

// Removes a range, and returns the index at which it would go.
static guint cut_out(TtAddressSpace *space, guint64 start, guint64 end) {
    GArray *regions = space->regions;
    guint index = search(space, start);
    while (index < regions->len && g_array_index(regions, Region, index).start < end) {
        Region before = g_array_index(regions, Region, index), after = before;
        g_array_remove_index(regions, index);
        before.end = start;
        after.offset += end - after.start;
        after.start = end;
        if (after.start < after.end)
            g_array_insert_val(regions, index, after);
        if (before.start < before.end) {
            g_array_insert_val(regions, index, before);
            index++;
        }
    }
    return index;
}

void tt_address_space_map(TtAddressSpace *space, const TtMapping *mapping, gboolean own) {
    Region region = {mapping->start, mapping->end, mapping->offset, mapping->inode, NULL};
    const Region *known = find_region(space, region.start);
    // A mapping that is reported again keeps its module, whose file may be gone by now.
    if (known && region.inode && known->inode == region.inode &&
        known->start - known->offset == region.start - region.offset &&
        tt_code_module_has_path(known->module, mapping->path))
        region.module = known->module;
    else
        region.module = tt_code_module(space->code, space->pid, mapping, own);
    if (!space->stubs)
        space->stubs = tt_stubs_read(space->pid, mapping);
    guint index = cut_out(space, region.start, region.end);
    g_array_insert_val(space->regions, index, region);
}

// Just-in-time compilers name their code in this file. Anyone can write to its folder.
static gboolean open_perf_map(TtAddressSpace *space) {
    if (space->perf_map)
        return TRUE;
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", space->pid);
    struct stat file;
    if (lstat(path, &file) == 0 && S_ISREG(file.st_mode) &&
        (file.st_uid == geteuid() || file.st_uid == 0))
        space->perf_map = tt_symbol_list_open(path, NULL);
    return space->perf_map != NULL;
}

static const TtPoint *find_point(TtAddressSpace *space, guint64 address,
                                 const TtArchitecture *architecture) {
    const Region *region = find_region(space, address);
    if (!region)
        return NULL;
    TtCodePlace place = {region->module, address, region->start,
                         address - region->start + region->offset, NULL};
    if (tt_code_module_is_raw(region->module) && open_perf_map(space)) {
        tt_symbol_list_refresh(space->perf_map);
        place.name = tt_symbol_list_find(space->perf_map, address, region->start);
    }
    return tt_code_point(space->code, &place, architecture);
}

static void add_frame(GArray *frames, TtId function, const TtPoint *point) {
    g_array_append_vals(frames, &(TtFrame){function, point}, 1);
}

static gboolean is_runtime(const TtAddressSpace *space, guint64 address) {
    const Region *region = find_region(space, address);
    return region && tt_code_module_is_runtime(region->module);
}

static gboolean find_origin(const TtAddressSpace *space, const TtSamplerHost *host, gint64 time,
                            guint64 address, TtCodeOrigin *origin) {
    const Region *region = find_region(space, address);
    return host->find_origin &&
           (!region || tt_code_module_is_raw(region->module) || is_runtime(space, address)) &&
           host->find_origin(host->data, space->pid, time, address, origin);
}

TtWalkResult tt_address_space_walk(TtAddressSpace *space, const TtThreadState *state,
                                   const TtSamplerHost *host, gint64 time, GArray *frames) {
    TtUnwinder unwinder;
    tt_unwinder_init(&unwinder, state);
    g_array_set_size(frames, 0);
    if (state->in_kernel)
        add_frame(frames, TT_BUCKET_KERNEL, NULL);
    TtUnwindResult result = TT_UNWIND_INTERRUPTED;
    for (int depth = 0; result != TT_UNWIND_OUTERMOST && result != TT_UNWIND_FAILED; depth++) {
        TtCodeOrigin origin;
        if (result == TT_UNWIND_CALLER)
            unwinder.pc = tt_stubs_look_through(space->stubs, unwinder.pc);
        for (; state->architecture && depth < MAX_FRAMES &&
               find_origin(space, host, time, unwinder.pc, &origin);
             depth++) {
            if (origin.kind == TT_ORIGIN_RETURN_STUB && depth == 0)
                return TT_WALK_OVERHEAD;
            unwinder.registers[state->architecture->stack_pointer] += origin.pushed;
            result = origin.kind == TT_ORIGIN_TRAMPOLINE ? TT_UNWIND_INTERRUPTED : TT_UNWIND_CALLER;
            g_autoptr(GBytes) entry = tt_unwind_rule_for_size(0, state->architecture);
            if (origin.kind == TT_ORIGIN_LIBRARY_CALL)
                tt_unwinder_step(&unwinder, entry);
            else
                unwinder.pc = origin.address;
        }
        // A call that never returns may be the last instruction of its function.
        guint64 address = unwinder.pc - (result == TT_UNWIND_CALLER);
        const TtPoint *point = find_point(space, address, state->architecture);
        if (depth == 0 && is_runtime(space, address))
            return TT_WALK_OVERHEAD;
        if (!point && depth == 0 && !state->in_kernel)
            add_frame(frames, TT_BUCKET_UNMAPPED, NULL);
        if (point && !point->excluded && !is_runtime(space, address))
            add_frame(frames, point->function, point);
        if (point ? point->outermost : depth == 0)
            result = TT_UNWIND_OUTERMOST;
        else if (!point || !state->architecture || depth >= MAX_FRAMES)
            result = TT_UNWIND_FAILED;
        else
            result = tt_unwinder_step(&unwinder, point->rule);
    }
    if (result == TT_UNWIND_FAILED)
        add_frame(frames, TT_BUCKET_CUT_STACK, NULL);
    if (!frames->len)
        add_frame(frames, TT_BUCKET_EXCLUDED, NULL);
    return result == TT_UNWIND_FAILED ? TT_WALK_CUT : TT_WALK_WHOLE;
}
