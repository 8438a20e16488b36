#include "collector/host/ipc/origins.h"

#include "collector/protocol/stubs.h"

#include <string.h>

// More than a process can have modules, which bounds a list that the program bent into a loop.
enum { MOST_AREAS = 8192 };

struct TtOrigins {
    const TtSegment *segment;
    TtRepeats *repeats;
    GMutex lock;
    GHashTable *plans; // By the id of their segment.
    GPtrArray *images; // Oldest first.
};

TtOrigins *tt_origins_new(const TtSegment *segment, TtRepeats *repeats) {
    TtOrigins *origins = g_new0(TtOrigins, 1);
    origins->segment = segment;
    origins->repeats = repeats;
    origins->plans = g_hash_table_new(NULL, NULL);
    origins->images = g_ptr_array_new_with_free_func((GDestroyNotify)tt_image_unref);
    g_mutex_init(&origins->lock);
    return origins;
}

void tt_origins_free(TtOrigins *origins) {
    g_hash_table_unref(origins->plans);
    g_ptr_array_unref(origins->images);
    g_mutex_clear(&origins->lock);
    g_free(origins);
}

void tt_origins_add_plan(TtOrigins *origins, gint64 id, const TtPlan *plan) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&origins->lock);
    g_hash_table_insert(origins->plans, GSIZE_TO_POINTER(id), (gpointer)plan);
}

void tt_origins_add_image(TtOrigins *origins, TtImage *image) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&origins->lock);
    g_ptr_array_add(origins->images, tt_image_ref(image));
}

void tt_origins_remove_image(TtOrigins *origins, TtImage *image) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&origins->lock);
    g_ptr_array_remove(origins->images, image);
}

// A forked child runs for a moment before it introduces itself.
static const TtImage *image_at(const TtOrigins *origins, GPid pid, gint64 time) {
    const TtImage *found = NULL;
    for (guint i = origins->images->len; i-- > 0 && !(found && found->began <= time);)
        if (((const TtImage *)origins->images->pdata[i])->pid == pid)
            found = origins->images->pdata[i];
    return found;
}

static gboolean find_return_address(const TtSegment *segment, const TtImage *image,
                                    const TtSharedProcess *process, guint64 address,
                                    TtCodeOrigin *origin) {
    guint64 size = TT_FETCH(process->stub_size);
    guint64 index = size ? (address - TT_FETCH(process->stubs)) / size : G_MAXUINT64;
    if (index / TT_RETURNS_PER_CHUNK >= TT_RETURN_CHUNKS)
        return FALSE;
    const guint64 *chunk = tt_segment_at(
        segment, image->base, TT_FETCH(process->return_addresses[index / TT_RETURNS_PER_CHUNK]),
        TT_CHUNK_SIZE);
    *origin =
        (TtCodeOrigin){TT_ORIGIN_RETURN_STUB,
                       chunk ? TT_FETCH(chunk[index % TT_RETURNS_PER_CHUNK]) : 0, 0, TRUE, FALSE};
    return origin->address != 0;
}

// An interrupt comes after the instruction that took the time. Each copy of one of the program's
// instructions begins a row, and a counter stub begins just after the program's call.
static gboolean is_overhead(const TtArea *area, const TtOrigin *row, guint64 offset) {
    if (offset != row->copy)
        return memcmp((const char *)area + offset, TT_RAISE_SLOT, TT_STUB_SLOT) != 0;
    if (row->original % 2 || row == TT_PLAN_ROWS(area, origins, TtOrigin))
        return row->original % 2;
    return row[-1].original % 2 ||
           (row[-1].original == row->original &&
            memcmp((const char *)area + row[-1].copy, TT_SAVE_R11, sizeof TT_SAVE_R11 - 1) == 0);
}

// The program may hold the same instruction, but then the next row stands for another.
static gboolean is_guard(const TtArea *area, const TtOrigin *row) {
    return row[1].original == row->original &&
           memcmp((const char *)area + row->copy, TT_GUARD_START, sizeof TT_GUARD_START - 1) == 0;
}

static gboolean find_in_plan(const TtPlan *plan, guint64 offset, guint64 bias,
                             TtCodeOrigin *origin) {
    const TtArea *area = TT_PLAN_ROWS(plan, area, TtArea);
    const TtOrigin *rows = TT_PLAN_ROWS(area, origins, TtOrigin);
    guint low = 0, high = area->origins.count;
    if (offset >= area->origins.offset || high == 0)
        return FALSE;
    while (low + 1 < high) {
        guint middle = low + (high - low) / 2;
        *(rows[middle].copy <= offset ? &low : &high) = middle;
    }
    *origin = (TtCodeOrigin){
        offset < area->functions ? TT_ORIGIN_LIBRARY_CALL : TT_ORIGIN_TRAMPOLINE,
        bias + plan->start + rows[low].original / 2, rows[low].original % 2 * sizeof(guint64),
        is_overhead(area, &rows[low], offset),
        low + 1 < area->origins.count && is_guard(area, &rows[low])};
    return TRUE;
}

static gboolean find_origin(gpointer data, GPid pid, gint64 monotonic, guint64 address,
                            TtCodeOrigin *origin) {
    TtOrigins *origins = data;
    const TtSegment *segment = origins->segment;
    gint64 time = tt_segment_time_at(segment, monotonic);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&origins->lock);
    const TtImage *image = image_at(origins, pid, time);
    const TtSharedProcess *process = image ? tt_image_process(segment, image) : NULL;
    if (!process)
        return FALSE;
    *origin = (TtCodeOrigin){TT_ORIGIN_RETURN_STUB, .is_overhead = TRUE};
    if (address - TT_FETCH(process->runtime) < TT_FETCH(process->runtime_size) ||
        find_return_address(segment, image, process, address, origin))
        return TRUE;
    TtSharedArea area = {.older = __atomic_load_n(&process->areas, __ATOMIC_ACQUIRE)};
    for (guint i = 0;
         i < MOST_AREAS && tt_segment_fetch(segment, image->base, area.older, &area, sizeof area);
         i++) {
        const TtPlan *plan = g_hash_table_lookup(origins->plans, GSIZE_TO_POINTER(area.plan));
        if (plan && area.mapped <= time &&
            find_in_plan(plan, address - area.address, area.bias, origin))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_paused_at(gpointer data, gint64 monotonic) {
    const TtSegment *segment = ((TtOrigins *)data)->segment;
    return tt_segment_was_paused(segment, tt_segment_time_at(segment, monotonic));
}

static gint64 elapsed(gpointer data) {
    return tt_segment_elapsed(((TtOrigins *)data)->segment);
}

// The sampler may ask long after the process began, when later ones are repeats.
static gboolean is_repeat(gpointer data, GPid pid, const char *command) {
    TtOrigins *origins = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&origins->lock);
    const TtImage *image = image_at(origins, pid, G_MAXINT64);
    return (!image || image->is_repeat) && tt_repeats_include(origins->repeats, command);
}

TtSamplerHost tt_origins_sampler_host(TtOrigins *origins) {
    return (TtSamplerHost){.data = origins,
                           .is_paused_at = is_paused_at,
                           .find_origin = find_origin,
                           .is_repeat = is_repeat,
                           .elapsed = elapsed};
}
