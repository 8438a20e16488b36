#include "collector/host/snapshot/count-history.h"

#include "collector/host/snapshot/history.h"
#include "collector/host/snapshot/page-sums.h"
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

// The same for each slot of a page.
typedef struct {
    const void *address; // In the image.
    guint32 seen[TT_PAGE_SLOTS];
    TtId ids[TT_PAGE_SLOTS];
} Page;

typedef struct {
    const void *newest_counter, *newest_arc, *newest_page; // At the image's addresses.
    GArray *sources, *pages;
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
    TtPageSums *unread;  // The pages that came and went since the last reading.
    gint64 rows, firsts; // Of the reading under way; those of them that began a Source.
    gsize room;          // For more sources, which bounds lists that the program wrote over.
    guint page_room;     // Likewise.
};

static void free_thread(gpointer data) {
    g_autofree Thread *thread = data;
    g_array_unref(thread->sources);
    g_array_unref(thread->pages);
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
                              .unread = tt_page_sums_new(registry),
                              .page_room = tt_segment_most_pages(segment),
                              .room = segment->size / sizeof(TtCallCounter)};
    return g_memdup2(&history, sizeof history);
}

void tt_count_history_free(TtCountHistory *history) {
    g_hash_table_unref(history->images);
    g_array_unref(history->counts);
    tt_count_log_free(history->log);
    tt_page_sums_free(history->unread);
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

// Lists grow only at their heads.
static void find_sources(TtCountHistory *history, const TtImage *image,
                         const TtSharedThread *shared, Thread *thread) {
    TtListWalk list = TT_LIST_WALK(history->segment, image, shared->counters);
    list.end = thread->newest_counter;
    thread->newest_counter = list.next;
    for (const TtCallCounter *counter; history->room > 0 && (counter = tt_list_walk_next(&list));)
        if (!(TT_FETCH(counter->flags) & TT_COUNTER_IGNORED))
            add_source(history, image, thread, list.address, (Source){counter, .is_arc = FALSE});
    list = TT_LIST_WALK(history->segment, image, shared->arcs);
    list.end = thread->newest_arc;
    thread->newest_arc = list.next;
    for (const TtArc *arc; history->room > 0 && (arc = tt_list_walk_next(&list));)
        if (list.next && !(TT_FETCH(arc->flags) & (TT_ARC_PATCHED | TT_ARC_EXCLUDED)))
            add_source(history, image, thread, list.address, (Source){arc, .is_arc = TRUE});
}

static void find_pages(TtCountHistory *history, const TtImage *image, const TtSharedThread *shared,
                       Thread *thread) {
    TtListWalk list = TT_LIST_WALK(history->segment, image, shared->pages);
    list.end = thread->newest_page;
    thread->newest_page = list.next;
    while (history->page_room > 0 && tt_list_walk_next(&list)) {
        Page page = {.address = list.address};
        for (guint i = 0; i < TT_PAGE_SLOTS; i++)
            page.ids[i] = TT_NO_ID;
        g_array_append_val(thread->pages, page);
        history->page_room--;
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
            history->firsts++;
        }
        tt_count_log_add(history->log, source->id, calls - source->seen);
        source->seen = calls;
        history->rows++;
    }
}

static void read_page(TtCountHistory *history, const TtImage *image, Page *page,
                      gboolean is_final) {
    TtPageCopy copy;
    if (!tt_image_read_page(history->segment, image, page->address, &copy))
        return;
    for (guint i = 0; i < TT_PAGE_SLOTS; i++) {
        if (copy.calls[i] == page->seen[i] || (copy.calls[i] < page->seen[i] && !is_final))
            continue;
        if (page->ids[i] == TT_NO_ID) {
            TtCallCount count =
                tt_call_count_of_plain_site(history->registry, copy.plan, copy.first + i);
            page->ids[i] = g_array_append_val(history->counts, count)->len - 1;
        }
        tt_count_log_add(history->log, page->ids[i], (gint64)copy.calls[i] - page->seen[i]);
        page->seen[i] = copy.calls[i];
        history->rows++;
    }
}

static Thread *thread_of(Image *image, const TtSharedThread *shared) {
    Thread *thread = g_hash_table_lookup(image->threads, shared);
    if (!thread) {
        thread = g_new0(Thread, 1);
        thread->sources = g_array_new(FALSE, FALSE, sizeof(Source));
        thread->pages = g_array_new(FALSE, FALSE, sizeof(Page));
        g_hash_table_insert(image->threads, (gpointer)shared, thread);
    }
    return thread;
}

static void read_image(TtCountHistory *history, const TtImage *image, gboolean is_final,
                       gboolean with_new_pages) {
    Image *own = g_hash_table_lookup(history->images, image);
    if (!own) {
        own = g_new0(Image, 1);
        own->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
        g_hash_table_insert(history->images, (gpointer)image, own);
    }
    if (own->is_complete)
        return;
    own->is_complete = __atomic_load_n(&image->ended, __ATOMIC_ACQUIRE) != 0;
    is_final |= own->is_complete;
    guint seen = 0;
    for (const TtSharedThread *shared = NULL;
         (shared = tt_image_next_thread(history->segment, image, shared, &seen));) {
        Thread *thread = thread_of(own, shared);
        find_sources(history, image, shared, thread);
        read_thread(history, image, shared, thread, is_final);
        if (with_new_pages)
            find_pages(history, image, shared, thread);
        for (guint i = 0; i < thread->pages->len; i++)
            read_page(history, image, &g_array_index(thread->pages, Page, i), is_final);
    }
}

static void log_unread(TtCountHistory *history) {
    TtId id = history->counts->len;
    for (tt_page_sums_drain(history->unread, history->counts); id < history->counts->len; id++) {
        TtCallCount *count = &g_array_index(history->counts, TtCallCount, id);
        tt_count_log_add(history->log, id, count->calls);
        count->calls = 0;
        history->rows++;
    }
}

void tt_count_history_read(TtCountHistory *history, const GPtrArray *images, gboolean is_final) {
    gint64 now = tt_segment_elapsed(history->segment);
    guint64 began = tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID);
    history->rows = history->firsts = 0;
    for (guint i = 0; i < images->len; i++)
        read_image(history, images->pdata[i], is_final, TRUE);
    log_unread(history);
    double work = (double)(tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID) - began);
    // What it takes to identify a new counter will not come again.
    gint64 again = history->rows - history->firsts;
    work *= (double)(again + 1) / (double)(history->rows + 1);
    tt_count_log_end_reading(history->log, now);
    if (!is_final)
        tt_reading_pace_advance(&history->pace, now, MAX((gint64)work * DUTY, again * ROW_COST),
                                tt_count_log_step(history->log));
}

void tt_count_history_read_ended(TtCountHistory *history, const TtImage *image) {
    read_image(history, image, TRUE, FALSE);
}

static void list_ids(gpointer key, gpointer value, gpointer ids) {
    const Thread *thread = value;
    for (guint i = 0; i < thread->sources->len; i++)
        if (g_array_index(thread->sources, Source, i).id != TT_NO_ID)
            g_ptr_array_add(ids, &g_array_index(thread->sources, Source, i).id);
    for (guint i = 0; i < thread->pages->len; i++) {
        TtId *slots = g_array_index(thread->pages, Page, i).ids;
        for (TtId *id = slots; id < slots + TT_PAGE_SLOTS; id++)
            if (*id != TT_NO_ID)
                g_ptr_array_add(ids, id);
    }
}

static Thread *find_thread(const TtCountHistory *history, const TtImage *image,
                           const TtThreadCopy *copy) {
    const Image *own = g_hash_table_lookup(history->images, image);
    const void *shared =
        tt_segment_at(history->segment, image->base, copy->address, sizeof(TtSharedThread));
    return own ? g_hash_table_lookup(own->threads, shared) : NULL;
}

void tt_count_history_place(TtCountHistory *history, const TtImage *image,
                            const GPtrArray *threads) {
    for (guint i = 0; i < threads->len; i++) {
        const TtThreadCopy *copy = threads->pdata[i];
        Thread *thread = find_thread(history, image, copy);
        g_autoptr(GPtrArray) ids = g_ptr_array_new();
        if (thread)
            list_ids(NULL, thread, ids);
        for (guint k = 0; k < ids->len; k++)
            g_array_index(history->counts, TtCallCount, *(TtId *)ids->pdata[k]).thread = copy->row;
    }
}

// The copy has the newest pages first.
static void keep_unread(TtCountHistory *history, const TtImage *image, const TtThreadCopy *copy) {
    const Thread *thread = find_thread(history, image, copy);
    for (guint i = 0; thread && i + thread->pages->len < copy->pages->len; i++)
        tt_page_sums_add(history->unread, copy->row, &g_array_index(copy->pages, TtPageCopy, i));
}

static void list_image_ids(gpointer key, gpointer image, gpointer ids) {
    g_hash_table_foreach(((Image *)image)->threads, list_ids, ids);
}

static void give_room(gpointer key, gpointer thread, gpointer history) {
    ((TtCountHistory *)history)->room += ((Thread *)thread)->sources->len;
    ((TtCountHistory *)history)->page_room += ((Thread *)thread)->pages->len;
}

void tt_count_history_forget(TtCountHistory *history, const TtImage *image,
                             const GPtrArray *threads) {
    for (guint i = 0; i < threads->len; i++)
        keep_unread(history, image, threads->pdata[i]);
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
