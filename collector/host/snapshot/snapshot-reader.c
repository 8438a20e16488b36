#include "collector/host/snapshot/snapshot-reader.h"

#include "collector/host/snapshot/sampled-profile.h"
#include "collector/host/snapshot/thread-times.h"
#include "collector/host/snapshot/timed-lines.h"
#include "collector/library/cycles.h"

#include <glib/gi18n.h>

// A forked child reads its parent's open calls once, as it starts. So the records of an ended
// process stay this long, or for the shorter time where memory is scarce or no child needs them.
#define GRACE ((gint64)1000000000 * TT_TIME_PER_NS)
#define SHORT_GRACE (GRACE / 20)

// A function is too short to time well if its calls take less than this many timers.
enum { SHORTEST_IN_TIMERS = 2 };

enum {
    // With this many running samples, a function with half of the time is known within 2 points.
    ENOUGH_SAMPLES = 1000,
    // The timers miss the loader, generated code and programs without the runtime. That is too much
    // where it is one part in this many of the running time, and has this many samples to show.
    MISSED_PARTS = 10,
    MISSED_SAMPLES = 50,
};

// About a millisecond, in the layout's units or in cycles. No machine takes that long over a hook.
enum { LARGEST_COST = 1 << 24 };

static void clear_histories(TtSnapshotReader *reader) {
    g_clear_pointer(&reader->count_history, tt_count_history_free);
    g_clear_pointer(&reader->timer_history, tt_timer_history_free);
}

static void begin_histories(TtSnapshotReader *reader) {
    clear_histories(reader);
    reader->count_history = tt_count_history_new(reader->segment, reader->registry);
    reader->timer_history = tt_timer_history_new(reader->segment);
}

void tt_snapshot_reader_init(TtSnapshotReader *reader, TtSegment *segment,
                             TtModuleRegistry *registry, gboolean shows_uncounted) {
    TtRepeats *repeats = tt_repeats_new();
    *reader = (TtSnapshotReader){
        .repeats = repeats,
        .segment = segment,
        .registry = registry,
        .origins = tt_origins_new(segment, repeats),
        .images = g_ptr_array_new_with_free_func((GDestroyNotify)tt_image_unref),
        .cleared = tt_aggregator_new(registry, shows_uncounted),
        .shows_uncounted = shows_uncounted,
    };
    begin_histories(reader);
}

void tt_snapshot_reader_add_image(TtSnapshotReader *reader, TtImage *image) {
    image->began = tt_segment_now(reader->segment);
    tt_repeats_add_image(reader->repeats, image);
    g_ptr_array_add(reader->images, image);
    tt_origins_add_image(reader->origins, image);
}

void tt_snapshot_reader_clear(TtSnapshotReader *reader) {
    clear_histories(reader);
    g_clear_pointer(&reader->origins, tt_origins_free);
    g_clear_pointer(&reader->repeats, tt_repeats_free);
    g_clear_pointer(&reader->heap, tt_heap_reader_free);
    g_clear_pointer(&reader->images, g_ptr_array_unref);
    g_clear_pointer(&reader->cleared, tt_aggregator_free);
}

static gint64 seen_ending(const TtImage *image) {
    return __atomic_load_n(&image->ended, __ATOMIC_ACQUIRE);
}

void tt_snapshot_reader_note_pause(TtSnapshotReader *reader) {
    for (guint i = 0; i < reader->images->len; i++) {
        TtImage *image = reader->images->pdata[i];
        if (!image->pause_is_final)
            image->pause = reader->segment->header->pause;
        image->pause_is_final = seen_ending(image) != 0;
    }
}

// Tearing down a large process takes time that is no function's. So the end that the process itself
// noted counts, where that is before the host saw it end.
static gint64 end_of(const TtSnapshotReader *reader, const TtImage *image, gint64 now) {
    const TtSharedProcess *process = tt_image_process(reader->segment, image);
    gint64 end = seen_ending(image) ? seen_ending(image) : now;
    gint64 said = process ? TT_FETCH(process->ended) : 0;
    return said > 0 ? MIN(said, end) : end;
}

static int32_t checked_cost(TtSnapshotReader *reader, const int32_t *shared) {
    int32_t cost = TT_FETCH(*shared);
    gboolean plausible = cost >= 0 && cost < LARGEST_COST;
    reader->damaged |= !plausible;
    return plausible ? cost : 0;
}

static TtCallCost cost_of(TtSnapshotReader *reader, TtRoute route) {
    const TtCallCost *cost = &reader->segment->header->cost[route];
    return (TtCallCost){
        .inner = checked_cost(reader, &cost->inner),
        .outer = checked_cost(reader, &cost->outer),
        .brief_inner = checked_cost(reader, &cost->brief_inner),
        .brief_outer = checked_cost(reader, &cost->brief_outer),
    };
}

static double cost_in_ns(int32_t cost) {
    return cost / (double)TT_TIME_PER_NS;
}

static TtBriefCost brief_cost(const TtSegment *segment, const TtCallCost *cost) {
    return (TtBriefCost){tt_segment_ns(segment, cost->brief_inner),
                         tt_segment_ns(segment, cost->brief_outer)};
}

static void work_out_times(TtSnapshotReader *reader, TtThreadCopy *thread, double elapsed) {
    TtBriefCost brief[TT_ROUTES];
    for (int route = 0; route < TT_ROUTES; route++) {
        TtCallCost cost = cost_of(reader, route);
        brief[route] = brief_cost(reader->segment, &cost);
    }
    tt_thread_times_settle(thread, reader->segment->time_every_call ? brief : NULL, elapsed);
}

static gint64 since_reset(const TtSnapshotReader *reader, gint64 time) {
    return (time - reader->segment->began) / TT_TIME_PER_NS;
}

// The image's threads up to `end`, with their times worked out.
static GPtrArray *copy_threads(TtSnapshotReader *reader, TtImage *image, gint64 end) {
    GPtrArray *threads = tt_thread_copies_new(reader->segment, image, end, FALSE);
    for (guint i = 0; i < threads->len; i++)
        work_out_times(reader, threads->pdata[i], (double)since_reset(reader, end));
    if (reader->timer_history)
        tt_timer_history_add(reader->timer_history, image, threads, since_reset(reader, end));
    return threads;
}

static void read_timers(TtSnapshotReader *reader) {
    guint64 began = tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID);
    tt_snapshot_reader_note_pause(reader);
    gint64 now = tt_segment_now(reader->segment);
    for (guint i = 0; i < reader->images->len; i++) {
        TtImage *image = reader->images->pdata[i];
        if (!seen_ending(image))
            tt_thread_copies_note_usage(reader->segment, image, TRUE);
        now = tt_segment_now(reader->segment);
        gint64 end = end_of(reader, image, now);
        if (tt_timer_history_lacks(reader->timer_history, image, since_reset(reader, end)))
            g_ptr_array_unref(copy_threads(reader, image, end));
    }
    tt_timer_history_end_reading(reader->timer_history, since_reset(reader, now),
                                 (gint64)(tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID) - began));
}

gint64 tt_snapshot_reader_take_readings(TtSnapshotReader *reader, gboolean has_sampler) {
    if (reader->segment->time_every_call)
        g_clear_pointer(&reader->count_history, tt_count_history_free);
    if (has_sampler && TT_FETCH(reader->segment->header->has_untimed_calls)) {
        g_clear_pointer(&reader->timer_history, tt_timer_history_free);
        tt_aggregator_skip_sites(reader->cleared);
    }
    gint64 now = tt_segment_elapsed(reader->segment), due = G_MAXINT64;
    // At the moments of the counters' readings, to which a range snaps.
    if (reader->heap &&
        (!reader->count_history || now >= tt_count_history_due(reader->count_history)))
        tt_heap_reader_take_reading(reader->heap, reader->images, now);
    if (reader->count_history) {
        if (now >= tt_count_history_due(reader->count_history))
            tt_count_history_read(reader->count_history, reader->images, FALSE);
        due = tt_count_history_due(reader->count_history);
    }
    if (reader->timer_history) {
        if (now >= tt_timer_history_due(reader->timer_history))
            read_timers(reader);
        due = MIN(due, tt_timer_history_due(reader->timer_history));
    }
    return MAX(due - tt_segment_elapsed(reader->segment), 0);
}

// Returns the image's threads.
static GPtrArray *add_image(TtSnapshotReader *reader, TtAggregator *aggregator, TtImage *image,
                            gint64 now) {
    gint64 end = end_of(reader, image, now);
    GPtrArray *threads = copy_threads(reader, image, end);
    double elapsed = (double)(end - reader->segment->began) / TT_TIME_PER_NS;
    reader->damaged |= image->damaged;
    if (elapsed >= 0)
        tt_aggregator_add_image(aggregator, image, threads, elapsed, seen_ending(image) != 0);
    if (reader->count_history)
        tt_count_history_place(reader->count_history, image, threads);
    if (reader->timer_history)
        tt_timer_history_place(reader->timer_history, image, threads);
    return threads;
}

// How many of the header's `paths` are theirs.
static guint32 count_paths(const GPtrArray *threads) {
    guint32 paths = 0;
    for (guint i = 0; i < threads->len; i++) {
        TtThreadCopy *thread = threads->pdata[i];
        for (guint j = 0; j < thread->arcs->len; j++) {
            const TtArcCopy *arc = &g_array_index(thread->arcs, TtArcCopy, j);
            paths +=
                !tt_thread_copy_context(thread, arc->to)->flat && !(arc->flags & TT_ARC_EXCLUDED);
        }
    }
    return paths;
}

static void clear_image(TtSnapshotReader *reader, TtImage *image, gint64 now) {
    TtHeader *header = reader->segment->header;
    if (reader->count_history)
        tt_count_history_read_ended(reader->count_history, image);
    g_autoptr(GPtrArray) threads = add_image(reader, reader->cleared, image, now);
    if (reader->heap)
        tt_heap_reader_clear_away(reader->heap, image, end_of(reader, image, now));
    if (reader->count_history)
        tt_count_history_forget(reader->count_history, image, threads);
    if (reader->timer_history)
        tt_timer_history_forget(reader->timer_history, image);
    guint32 in_use = TT_FETCH(header->paths), paths = count_paths(threads);
    __atomic_sub_fetch(&header->paths, MIN(paths, in_use), __ATOMIC_RELAXED);
    tt_origins_remove_image(reader->origins, image);
    tt_segment_release(reader->segment, image->serial);
}

gboolean tt_snapshot_reader_clear_away(TtSnapshotReader *reader, gint64 sampled) {
    const TtHeader *header = reader->segment->header;
    gint64 now = tt_segment_now(reader->segment);
    tt_snapshot_reader_note_pause(reader);
    gboolean crowded =
        header->chunks_in_use > (reader->segment->chunk_count - reader->segment->first_chunk) / 4 ||
        header->paths > reader->segment->max_paths / 2;
    // Only timers and hooks take a call's caller from the open calls.
    gboolean needs_open_calls =
        !TT_FETCH(header->has_untimed_calls) || tt_module_registry_met_hooks(reader->registry);
    gint64 grace = needs_open_calls && !crowded ? GRACE : SHORT_GRACE;
    for (guint i = 0; i < reader->images->len; i++) {
        TtImage *image = reader->images->pdata[i];
        gint64 ended = seen_ending(image);
        if (ended && now - ended >= grace && (crowded || ended <= sampled)) {
            clear_image(reader, image, now);
            g_ptr_array_remove_index(reader->images, i);
            return TRUE;
        }
    }
    return FALSE;
}

void tt_snapshot_reader_note_usage(TtSnapshotReader *reader) {
    for (guint i = 0; i < reader->images->len; i++)
        if (!seen_ending(reader->images->pdata[i]))
            tt_thread_copies_note_usage(reader->segment, reader->images->pdata[i], FALSE);
}

void tt_snapshot_reader_reset(TtSnapshotReader *reader) {
    tt_snapshot_reader_note_usage(reader);
    tt_snapshot_reader_note_pause(reader);
    tt_segment_reset(reader->segment);
    if (reader->heap)
        tt_heap_reader_reset(reader->heap);
    tt_aggregator_free(reader->cleared);
    reader->cleared = tt_aggregator_new(reader->registry, reader->shows_uncounted);
    for (guint i = 0; i < reader->images->len; i++) {
        TtImage *image = reader->images->pdata[i];
        gint64 end = end_of(reader, image, tt_segment_now(reader->segment));
        g_ptr_array_unref(tt_thread_copies_new(reader->segment, image, end, TRUE));
    }
    begin_histories(reader);
}

// In nanoseconds.
static double timer_cost(TtSnapshotReader *reader, gboolean patched) {
    TtRoute route = !patched                           ? TT_ROUTE_HOOKS
                    : reader->segment->time_every_call ? TT_ROUTE_RETURNS
                                                       : TT_ROUTE_STUB;
    TtCallCost cost = cost_of(reader, route);
    TtBriefCost brief = brief_cost(reader->segment, &cost);
    return brief.inner + brief.outer > 0 ? brief.inner + brief.outer
                                         : cost_in_ns(cost.inner) + cost_in_ns(cost.outer);
}

// Whether the times have to come from the samples; a profile never mixes them with the timers'. The
// timers are exact where they saw every call, and better while the samples are few, in all or
// for each thread.
static gboolean needs_samples(const TtSnapshotReader *reader, const TtSession *timers,
                              TtSampleExtent samples) {
    gboolean has_regions = FALSE;
    gint64 missed = samples.running;
    for (TtId id = 0; id < timers->functions->len; id++) {
        const TtFunction *function = tt_session_function(timers, id);
        has_regions |= (function->flags & TT_FUNCTION_REGION) != 0;
        if (function->calls != TT_UNKNOWN)
            missed -= function->func - function->waiting_func;
    }
    gboolean has_gaps = TT_FETCH(reader->segment->header->has_untimed_calls);
    gboolean misses = missed > samples.running / MISSED_PARTS &&
                      (double)missed * (double)samples.running_samples >=
                          MISSED_SAMPLES * (double)samples.running;
    gboolean enough = samples.running_samples >= ENOUGH_SAMPLES &&
                      samples.thinly_sampled <= samples.running / MISSED_PARTS;
    g_debug("Times come from %s (%" G_GINT64_FORMAT " running samples)",
            has_gaps      ? "samples, since the timers left out frequent calls"
            : misses      ? "samples, since the timers missed much of the running time"
            : !enough     ? "timers, since they saw every call and the samples are few"
            : has_regions ? "timers, since they saw every call and no sample shows a region"
                          : "samples, since there are enough",
            samples.running_samples);
    return has_gaps || misses || (enough && !has_regions);
}

static void describe(TtSnapshotReader *reader, TtBuilder *builder) {
    TtInfo *info = &tt_builder_session(builder)->info;
    info->every_call = reader->segment->time_every_call;
    // Each of those threads made one call at the least.
    guint64 lost_threads = TT_FETCH(reader->segment->header->lost_threads);
    info->lost = tt_figure_add(info->lost, (gint64)MIN(lost_threads, G_MAXINT32));
    info->clock = reader->segment->clock->name;
    info->clock_frequency = reader->segment->frequency;
    if (reader->damaged || !tt_segment_is_intact(reader->segment))
        tt_builder_warn(builder, _("The program wrote over part of the recording, so some "
                                   "calls are missing and other figures may be wrong."));
    else if (lost_threads)
        tt_builder_warn(builder,
                        _("The shared memory was full, so some threads or processes were "
                          "not recorded. Raise --max-paths, or “ulimit -v” if it is set, to "
                          "make it larger."));
    tt_module_registry_describe(reader->registry, builder);
}

static void add_heap(TtSnapshotReader *reader, TtBuilder *builder) {
    g_autofree gint64 *ends = g_new(gint64, reader->images->len + 1);
    for (guint i = 0; i < reader->images->len; i++)
        ends[i] = end_of(reader, reader->images->pdata[i], tt_segment_now(reader->segment));
    tt_heap_reader_build(reader->heap, reader->images, ends, builder);
    for (guint i = 0; i < reader->images->len; i++)
        reader->damaged |= ((const TtImage *)reader->images->pdata[i])->damaged;
}

TtBuilder *tt_snapshot_reader_read(TtSnapshotReader *reader, TtSampler *sampler, int status,
                                   gboolean is_last) {
    tt_snapshot_reader_note_usage(reader);
    tt_snapshot_reader_note_pause(reader);
    if (reader->count_history)
        tt_count_history_read(reader->count_history, reader->images, TRUE);
    g_autoptr(TtAggregator) aggregator =
        is_last ? g_steal_pointer(&reader->cleared) : tt_aggregator_copy(reader->cleared);
    for (guint i = 0; i < reader->images->len; i++)
        g_ptr_array_unref(add_image(reader, aggregator, reader->images->pdata[i],
                                    tt_segment_now(reader->segment)));
    if (reader->timer_history)
        tt_timer_history_end_reading(reader->timer_history, tt_segment_elapsed(reader->segment), 0);
    gboolean patched = tt_module_registry_has_patched_functions(reader->registry);
    double cost = timer_cost(reader, patched);
    TtBuilder *builder = tt_aggregator_finish(aggregator, SHORTEST_IN_TIMERS * cost);
    TtSession *draft = tt_builder_session(builder);
    draft->info.call_overhead = cost;
    draft->info.path_cap = reader->segment->header->capped ? reader->segment->max_paths : 0;
    if (!sampler)
        g_debug("Times come from timers, since no samples are taken");
    if (sampler && needs_samples(reader, draft, tt_sampler_extent(sampler))) {
        g_autoptr(TtSession) timers = tt_builder_finish(builder);
        builder = tt_builder_new(TT_UNIT_NS);
        tt_sampler_build(sampler, builder, status);
        tt_sampled_profile_complete(builder, timers, aggregator, reader->registry,
                                    reader->count_history);
        tt_builder_session(builder)->info.call_overhead = cost;
    } else if (sampler) {
        g_autoptr(TtBuilder) samples = tt_builder_new(TT_UNIT_NS);
        tt_sampler_build(sampler, samples, status);
        tt_timed_lines_add(builder, tt_builder_session(samples));
        tt_sampler_add_waits(sampler, builder);
    }
    if (reader->timer_history && !tt_builder_session(builder)->info.times_sampled)
        tt_timer_history_write(reader->timer_history, builder);
    tt_builder_session(builder)->info.method = patched ? "patch" : "hooks";
    if (reader->heap && TT_FETCH(reader->segment->header->next_serial) > 0)
        add_heap(reader, builder);
    describe(reader, builder);
    return builder;
}
