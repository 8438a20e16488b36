#include "collector/host/snapshot/timer-history.h"

#include "collector/host/snapshot/history.h"
#include "data/model/copy.h"
#include "data/model/count-log.h"
#include "data/model/sample-log.h"

// Reading takes at most one part in this many of the time.
enum { DUTY = 50 };

// What the logs have of a context, or of an arc, whose calls are in `amount`.
typedef struct {
    gint64 amount, waiting;
    TtId id; // TT_NO_ID until it has any.
} Logged;

typedef struct {
    TtId id;                 // A row of `paths` that stands for the thread itself.
    GArray *contexts, *arcs; // Logged
} Thread;

typedef struct {
    GHashTable *threads; // By their addresses in the image.
    gint64 read;
} Image;

typedef struct {
    TtId thread, node;
} Path;

struct TtTimerHistory {
    const TtSegment *segment;
    GHashTable *images;       // By TtImage.
    GArray *paths, *counters; // Path and TtCounter, by the logs' ids.
    guint compacted;
    TtSampleLog *samples;
    TtCountLog *counts;
    TtReadingPace pace;
};

static void free_thread(gpointer data) {
    g_autofree Thread *thread = data;
    g_array_unref(thread->contexts);
    g_array_unref(thread->arcs);
}

static void free_image(gpointer data) {
    g_autofree Image *image = data;
    g_hash_table_unref(image->threads);
}

TtTimerHistory *tt_timer_history_new(const TtSegment *segment) {
    TtTimerHistory history = {segment,
                              g_hash_table_new_full(NULL, NULL, NULL, free_image),
                              g_array_new(FALSE, FALSE, sizeof(Path)),
                              g_array_new(FALSE, FALSE, sizeof(TtCounter)),
                              .samples = tt_sample_log_new(TT_SAMPLE_LOG_ROWS),
                              .counts = tt_count_log_new(TT_COUNT_LOG_ROWS)};
    return g_memdup2(&history, sizeof history);
}

void tt_timer_history_free(TtTimerHistory *history) {
    g_hash_table_unref(history->images);
    g_array_unref(history->paths);
    g_array_unref(history->counters);
    tt_sample_log_free(history->samples);
    tt_count_log_free(history->counts);
    g_free(history);
}

gint64 tt_timer_history_due(const TtTimerHistory *history) {
    return history->pace.next;
}

gboolean tt_timer_history_lacks(const TtTimerHistory *history, const TtImage *image, gint64 end) {
    const Image *own = g_hash_table_lookup(history->images, image);
    return !own || own->read < end;
}

static TtId add_path(TtTimerHistory *history) {
    return g_array_append_vals(history->paths, &(Path){TT_NO_ID, TT_NO_ID}, 1)->len - 1;
}

// A context's time may fall a little, as overhead is taken off. It then has to catch up first.
static void add_times(TtTimerHistory *history, Thread *thread, const TtThreadCopy *copy,
                      TtInterval when) {
    for (TtId id = 0; id < copy->contexts->len; id++) {
        const TtContextCopy *context = tt_thread_copy_context(copy, id);
        Logged *logged = &g_array_index(thread->contexts, Logged, id);
        gint64 time = (gint64)context->func - logged->amount;
        if (time <= 0)
            continue;
        gint64 waiting = CLAMP((gint64)context->waiting - logged->waiting, 0, time);
        logged->id = logged->id == TT_NO_ID ? add_path(history) : logged->id;
        logged->amount += time;
        logged->waiting += waiting;
        tt_sample_log_add(history->samples, &(TtSample){.thread = thread->id,
                                                        .node = logged->id,
                                                        .frame = TT_NO_ID,
                                                        .start = when.from,
                                                        .length = when.to - when.from,
                                                        .time = time,
                                                        .waiting = waiting});
    }
}

static void add_calls(TtTimerHistory *history, Thread *thread, const TtThreadCopy *copy) {
    for (guint i = 0; i < copy->arcs->len; i++) {
        const TtArcCopy *arc = &g_array_index(copy->arcs, TtArcCopy, i);
        Logged *logged = &g_array_index(thread->arcs, Logged, i);
        if (arc->calls <= logged->amount || arc->flags & TT_ARC_EXCLUDED)
            continue;
        if (logged->id == TT_NO_ID)
            logged->id =
                g_array_append_vals(history->counters, &(TtCounter){.callee = TT_NO_ID}, 1)->len -
                1;
        tt_count_log_add(history->counts, logged->id, arc->calls - logged->amount);
        logged->amount = arc->calls;
    }
}

static void grow(GArray *logged, guint count) {
    while (logged->len < count)
        g_array_append_vals(logged, &(Logged){.id = TT_NO_ID}, 1);
}

void tt_timer_history_add(TtTimerHistory *history, const TtImage *image, const GPtrArray *threads,
                          gint64 end) {
    Image *own = g_hash_table_lookup(history->images, image);
    if (!own) {
        own = g_new(Image, 1);
        *own = (Image){g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                       MAX(image->began - history->segment->began, 0) / TT_TIME_PER_NS};
        g_hash_table_insert(history->images, (gpointer)image, own);
    }
    for (guint i = 0; i < threads->len; i++) {
        const TtThreadCopy *copy = threads->pdata[i];
        Thread *thread = g_hash_table_lookup(own->threads, copy->address);
        if (!thread) {
            thread = g_new(Thread, 1);
            *thread = (Thread){add_path(history), g_array_new(FALSE, FALSE, sizeof(Logged)),
                               g_array_new(FALSE, FALSE, sizeof(Logged))};
            g_hash_table_insert(own->threads, (gpointer)copy->address, thread);
        }
        grow(thread->contexts, copy->contexts->len);
        grow(thread->arcs, copy->arcs->len);
        add_times(history, thread, copy, (TtInterval){MIN(own->read, end), end});
        add_calls(history, thread, copy);
    }
    own->read = MAX(own->read, end);
}

void tt_timer_history_end_reading(TtTimerHistory *history, gint64 now, gint64 work) {
    tt_count_log_end_reading(history->counts, now);
    tt_reading_pace_advance(&history->pace, now, work * DUTY, tt_count_log_step(history->counts));
}

void tt_timer_history_place(TtTimerHistory *history, const TtImage *image,
                            const GPtrArray *threads) {
    const Image *own = g_hash_table_lookup(history->images, image);
    for (guint i = 0; i < threads->len; i++) {
        const TtThreadCopy *copy = threads->pdata[i];
        const Thread *thread = g_hash_table_lookup(own->threads, copy->address);
        g_array_index(history->paths, Path, thread->id).thread = copy->row;
        for (TtId id = 0; id < copy->contexts->len; id++) {
            TtId path = g_array_index(thread->contexts, Logged, id).id;
            if (path != TT_NO_ID)
                g_array_index(history->paths, Path, path) =
                    (Path){copy->row, tt_thread_copy_context(copy, id)->node};
        }
        for (guint k = 0; k < copy->arcs->len; k++) {
            TtId counter = g_array_index(thread->arcs, Logged, k).id;
            if (counter != TT_NO_ID)
                g_array_index(history->counters, TtCounter, counter) =
                    g_array_index(copy->arcs, TtArcCopy, k).counter;
        }
    }
}

static void list_ids(GArray *logged, GPtrArray *ids) {
    for (guint i = 0; i < logged->len; i++)
        g_ptr_array_add(ids, &g_array_index(logged, Logged, i).id);
}

static gboolean renumber(TtSample *sample, gconstpointer data) {
    const TtId *ids = data;
    sample->thread = ids[sample->thread];
    sample->node = ids[sample->node];
    return TRUE;
}

void tt_timer_history_forget(TtTimerHistory *history, const TtImage *image) {
    g_hash_table_remove(history->images, image);
    if (!tt_history_needs_compacting(history->paths, history->compacted))
        return;
    g_autoptr(GPtrArray) paths = g_ptr_array_new(), counters = g_ptr_array_new();
    GHashTableIter images, threads;
    g_hash_table_iter_init(&images, history->images);
    for (Image *own; g_hash_table_iter_next(&images, NULL, (gpointer *)&own);) {
        g_hash_table_iter_init(&threads, own->threads);
        for (Thread *thread; g_hash_table_iter_next(&threads, NULL, (gpointer *)&thread);) {
            g_ptr_array_add(paths, &thread->id);
            list_ids(thread->contexts, paths);
            list_ids(thread->arcs, counters);
        }
    }
    g_autofree TtId *path_ids = tt_history_compact(&history->paths, paths);
    g_autofree TtId *counter_ids = tt_history_compact(&history->counters, counters);
    tt_sample_log_renumber(history->samples, renumber, path_ids);
    tt_count_log_renumber(history->counts, counter_ids);
    history->compacted = history->paths->len;
}

static gboolean place_sample(TtSample *sample, gconstpointer paths) {
    Path path = g_array_index((const GArray *)paths, Path, sample->node);
    sample->thread = path.thread;
    sample->node = path.node;
    return path.node != TT_NO_ID;
}

void tt_timer_history_write(const TtTimerHistory *history, TtBuilder *builder) {
    TtSession *draft = tt_builder_session(builder);
    g_autofree TtId *ids = tt_ids_new_absent(history->counters->len);
    for (TtId id = 0; id < history->counters->len; id++) {
        const TtCounter *counter = &g_array_index(history->counters, TtCounter, id);
        if (counter->callee == TT_NO_ID)
            continue;
        ids[id] = draft->counters->len;
        tt_copy_rows(builder, draft->counters, counter, 1);
    }
    tt_sample_log_write(history->samples, draft, place_sample, history->paths);
    tt_count_log_write(history->counts, draft, ids);
}
