#include "collector/host/snapshot/count-history.h"

#include "collector/host/snapshot/history.h"
#include "collector/library/cycles.h"
#include "data/model/count-log.h"

enum {
    DUTY = 200,       // Reading takes at most one part in this many of the time.
    ROW_COST = 20000, // And yields at most one row in this many nanoseconds, since rows are saved.
};

// A counter of a patched function, or the arc of one with hooks.
typedef struct {
    const void *record; // At the host's address.
    gint64 seen;
    TtId id; // TT_NO_ID until it has had a call.
    gboolean is_arc;
} Source;

typedef struct {
    const void *newest_counter, *newest_arc; // At the image's addresses.
    GArray *sources;
} Thread;

typedef struct {
    GHashTable *threads; // By the host's address of their TtSharedThread.
    gboolean is_complete;
} Image;

struct TtCountHistory {
    const TtSegment *segment;
    const TtModuleRegistry *registry;
    GHashTable *images; // By TtImage.
    GArray *counts;     // TtCallCount without `calls`, by the log's ids.
    guint compacted;
    TtCountLog *log;
    TtReadingPace pace;
    gint64 rows; // Of the reading under way.
    gsize room;  // For more sources, which bounds lists that the program bent into loops.
};

static void free_thread(gpointer data) {
    g_autofree Thread *thread = data;
    g_array_unref(thread->sources);
}

static void free_image(gpointer data) {
    g_autofree Image *image = data;
    g_hash_table_unref(image->threads);
}

TtCountHistory *tt_count_history_new(const TtSegment *segment, const TtModuleRegistry *registry) {
    TtCountHistory history = {segment,
                              registry,
                              g_hash_table_new_full(NULL, NULL, NULL, free_image),
                              g_array_new(FALSE, FALSE, sizeof(TtCallCount)),
                              .log = tt_count_log_new(TT_COUNT_LOG_ROWS),
                              .room = segment->size / sizeof(TtCallCounter)};
    return g_memdup2(&history, sizeof history);
}

void tt_count_history_free(TtCountHistory *history) {
    g_hash_table_unref(history->images);
    g_array_unref(history->counts);
    tt_count_log_free(history->log);
    g_free(history);
}

gint64 tt_count_history_due(const TtCountHistory *history) {
    return history->pace.next;
}

static void add_source(TtCountHistory *history, const TtImage *image, Thread *thread,
                       const void *address, Source source) {
    const TtBaseline *baseline = g_hash_table_lookup(image->baselines, address);
    source.seen = baseline ? baseline->values[0] : 0;
    source.id = TT_NO_ID;
    g_array_append_val(thread->sources, source);
    history->room--;
}

// Lists grow only at their heads. `mark` finds a loop, by moving on at each power of two.
static void find_sources(TtCountHistory *history, const TtImage *image,
                         const TtSharedThread *shared, Thread *thread, gboolean arcs) {
    const void **newest = arcs ? &thread->newest_arc : &thread->newest_counter, *mark = NULL;
    const void *known = *newest,
               *at = arcs ? (const void *)__atomic_load_n(&shared->arcs, __ATOMIC_ACQUIRE)
                          : __atomic_load_n(&shared->counters, __ATOMIC_ACQUIRE);
    *newest = at;
    for (guint steps = 1; at != known && at != mark && history->room > 0; steps++) {
        const void *record =
            arcs ? tt_segment_lines_at(history->segment, image->base, at, sizeof(TtArc))
                 : tt_segment_at(history->segment, image->base, at, sizeof(TtCallCounter));
        if (!record)
            return;
        const TtArc *arc = record;
        const TtCallCounter *counter = record;
        if (arcs ? TT_FETCH(arc->older) &&
                       !(TT_FETCH(arc->flags) & (TT_ARC_PATCHED | TT_ARC_EXCLUDED))
                 : !(TT_FETCH(counter->flags) & TT_COUNTER_IGNORED))
            add_source(history, image, thread, at, (Source){record, .is_arc = arcs});
        mark = steps & (steps - 1) ? mark : at;
        at = arcs ? (const void *)TT_FETCH(arc->older) : TT_FETCH(counter->older);
    }
}

static TtPlace function_of(const TtCountHistory *history, const TtImage *image,
                           const void *address) {
    const TtContext *context =
        tt_segment_at(history->segment, image->base, address, sizeof *context);
    return context ? TT_FETCH(context->function) : 0;
}

static TtCallCount identify(const TtCountHistory *history, const TtImage *image,
                            const Source *source) {
    if (source->is_arc) {
        const TtArc *arc = source->record;
        return tt_call_count_of_arc(
            history->registry, function_of(history, image, TT_FETCH(arc->from)),
            function_of(history, image, TT_FETCH(arc->to)),
            &(TtArcCopy){.site = TT_FETCH(arc->site), .flags = TT_FETCH(arc->flags)});
    }
    const TtCallCounter *counter = source->record;
    return tt_call_count_of_counter(
        history->registry,
        &(TtCounterCopy){TT_FETCH(counter->function), TT_FETCH(counter->site),
                         TT_FETCH(counter->caller), TT_FETCH(counter->flags), 0});
}

// A counter whose `paused` is below 0 has yet to hear that the pause is over.
static gint64 read_source(const TtCountHistory *history, const TtImage *image,
                          const TtSharedThread *shared, const Source *source, gboolean is_paused) {
    if (source->is_arc)
        return (gint64)TT_FETCH(((const TtArc *)source->record)->calls);
    const TtCallCounter *counter = source->record;
    gint64 paused = TT_FETCH(counter->paused);
    guint64 calls = is_paused || paused < 0
                        ? 0
                        : tt_image_counter_calls(history->segment, image, shared, counter);
    return (gint64)(calls - (guint64)paused);
}

static void read_thread(TtCountHistory *history, const TtImage *image, const TtSharedThread *shared,
                        Thread *thread, gboolean is_final) {
    gboolean is_paused = TT_FETCH(tt_image_process(history->segment, image)->counters_paused);
    // No thread makes more than a call in a nanosecond.
    gint64 most = 2 * tt_segment_now(history->segment) / TT_TIME_PER_NS;
    for (guint i = 0; i < thread->sources->len; i++) {
        Source *source = &g_array_index(thread->sources, Source, i);
        gint64 calls = read_source(history, image, shared, source, is_paused);
        gboolean corrects = is_final && source->id != TT_NO_ID && calls >= 0;
        if (calls == source->seen || calls > most || (calls < source->seen && !corrects))
            continue;
        if (source->id == TT_NO_ID) {
            TtCallCount count = identify(history, image, source);
            source->id = g_array_append_val(history->counts, count)->len - 1;
        }
        tt_count_log_add(history->log, source->id, calls - source->seen);
        source->seen = calls;
        history->rows++;
    }
}

static void read_image(TtCountHistory *history, const TtImage *image, gboolean is_final) {
    Image *own = g_hash_table_lookup(history->images, image);
    if (!own) {
        own = g_new0(Image, 1);
        own->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
        g_hash_table_insert(history->images, (gpointer)image, own);
    }
    if (own->is_complete)
        return;
    own->is_complete = __atomic_load_n(&image->ended, __ATOMIC_ACQUIRE) != 0;
    guint seen = 0;
    for (const TtSharedThread *shared = NULL;
         (shared = tt_image_next_thread(history->segment, image, shared, &seen));) {
        Thread *thread = g_hash_table_lookup(own->threads, shared);
        if (!thread) {
            thread = g_new0(Thread, 1);
            thread->sources = g_array_new(FALSE, FALSE, sizeof(Source));
            g_hash_table_insert(own->threads, (gpointer)shared, thread);
        }
        find_sources(history, image, shared, thread, FALSE);
        find_sources(history, image, shared, thread, TRUE);
        read_thread(history, image, shared, thread, is_final || own->is_complete);
    }
}

void tt_count_history_read(TtCountHistory *history, const GPtrArray *images, gboolean is_final) {
    gint64 now = tt_segment_elapsed(history->segment);
    guint64 began = tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID);
    guint known = history->counts->len;
    history->rows = 0;
    for (guint i = 0; i < images->len; i++)
        read_image(history, images->pdata[i], is_final);
    double work = (double)(tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID) - began);
    // What it takes to identify a new counter will not come again.
    gint64 again = history->rows - (history->counts->len - known);
    work *= (double)(again + 1) / (double)(history->rows + 1);
    tt_count_log_end_reading(history->log, now);
    if (!is_final)
        tt_reading_pace_advance(&history->pace, now, MAX((gint64)work * DUTY, again * ROW_COST),
                                tt_count_log_step(history->log));
}

gboolean tt_count_history_is_complete(const TtCountHistory *history, const TtImage *image) {
    const Image *own = g_hash_table_lookup(history->images, image);
    return own && own->is_complete;
}

void tt_count_history_place(TtCountHistory *history, const TtImage *image,
                            const GPtrArray *threads) {
    const Image *own = g_hash_table_lookup(history->images, image);
    for (guint i = 0; own && i < threads->len; i++) {
        const TtThreadCopy *copy = threads->pdata[i];
        const Thread *thread =
            g_hash_table_lookup(own->threads, tt_segment_at(history->segment, image->base,
                                                            copy->address, sizeof(TtSharedThread)));
        for (guint k = 0; thread && k < thread->sources->len; k++) {
            TtId id = g_array_index(thread->sources, Source, k).id;
            if (id != TT_NO_ID)
                g_array_index(history->counts, TtCallCount, id).thread = copy->row;
        }
    }
}

static void list_ids(gpointer key, gpointer value, gpointer ids) {
    const Thread *thread = value;
    for (guint i = 0; i < thread->sources->len; i++)
        g_ptr_array_add(ids, &g_array_index(thread->sources, Source, i).id);
}

static void list_image_ids(gpointer key, gpointer image, gpointer ids) {
    g_hash_table_foreach(((Image *)image)->threads, list_ids, ids);
}

static void give_room(gpointer key, gpointer thread, gpointer history) {
    ((TtCountHistory *)history)->room += ((Thread *)thread)->sources->len;
}

void tt_count_history_forget(TtCountHistory *history, const TtImage *image) {
    const Image *own = g_hash_table_lookup(history->images, image);
    if (own)
        g_hash_table_foreach(own->threads, give_room, history);
    g_hash_table_remove(history->images, image);
    if (!tt_history_needs_compacting(history->counts, history->compacted))
        return;
    g_autoptr(GPtrArray) live = g_ptr_array_new();
    g_hash_table_foreach(history->images, list_image_ids, live);
    g_autofree TtId *ids = tt_history_compact(&history->counts, live);
    tt_count_log_renumber(history->log, ids);
    history->compacted = history->counts->len;
}

void tt_count_history_write(const TtCountHistory *history, TtSession *draft, TtCountMap map,
                            gpointer data) {
    g_autofree TtId *ids = tt_ids_new_absent(history->counts->len);
    g_autoptr(GHashTable) firsts = tt_call_counts_new_index();
    for (TtId id = 0; id < history->counts->len; id++) {
        const TtCallCount *count = &g_array_index(history->counts, TtCallCount, id);
        const TtCallCount *first = g_hash_table_lookup(firsts, count);
        TtCounter counter = {0};
        if (first) {
            ids[id] = ids[id - (count - first)];
            continue;
        }
        g_hash_table_add(firsts, (gpointer)count);
        if (count->thread != TT_NO_ID && map(count, &counter, data))
            ids[id] = g_array_append_val(draft->counters, counter)->len - 1;
    }
    tt_count_log_write(history->log, draft, ids);
}
