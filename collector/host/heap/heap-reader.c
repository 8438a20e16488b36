#include "collector/host/heap/heap-reader.h"

#include "collector/host/heap/curve.h"
#include "collector/host/heap/history.h"
#include "collector/host/heap/owners.h"
#include "collector/host/heap/path-writer.h"
#include "collector/host/heap/unseen.h"
#include "collector/host/process/process-table.h"
#include "collector/host/process/thread-match.h"
#include "collector/library/cycles.h"
#include "data/model/command-line.h"
#include "data/model/heap-tables.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>

enum {
    OWN_ROWS = 64,
    READING_DUTY = 100, // Readings take at most one part in this many of the time.
};

// The accounts of one path, thread row and size class. Its `frame` means nothing yet.
typedef struct {
    const TtHeapStep *step;
    TtAllocation figures;
    TtHeapSource source; // For the readings of processes that were cleared away.
} Row;

typedef struct {
    GHashTable *rows;
    TtProcessTable *processes;
    GHashTable *mappers; // Bytes by TtCodeFunction: the most in any process.
    TtHeapInfo info;
    gint64 lost;
    TtHeapCurve curve;
} Sum;

struct TtHeapReader {
    const TtSegment *segment;
    TtHeapPaths *paths;
    Sum cleared;
    TtHeapHistory *history;
    gint64 next_reading;
};

static guint hash_row(gconstpointer data) {
    const Row *row = data;
    return (guint)tt_hash_mix((guint64)row->step->id << 32 | row->figures.thread,
                              tt_allocation_size_class(&row->figures));
}

static gboolean same_row(gconstpointer left, gconstpointer right) {
    const Row *a = left, *b = right;
    return a->step == b->step && a->figures.thread == b->figures.thread &&
           tt_allocation_size_class(&a->figures) == tt_allocation_size_class(&b->figures);
}

static void init_sum(Sum *sum, TtProcessTable *processes) {
    sum->rows = g_hash_table_new_full(hash_row, same_row, g_free, NULL);
    sum->processes = processes;
    sum->mappers = g_hash_table_new(NULL, NULL);
}

static void clear_sum(Sum *sum) {
    g_hash_table_unref(sum->rows);
    tt_process_table_free(sum->processes);
    g_hash_table_unref(sum->mappers);
    *sum = (Sum){0};
}

// `source`, which may be NULL, gets the row's own as its heir.
static void add_row(Sum *sum, const Row *more, TtHeapSource *source) {
    Row *row = g_hash_table_lookup(sum->rows, more);
    if (row)
        tt_allocation_add(&row->figures, &more->figures);
    else
        g_hash_table_add(sum->rows, row = g_memdup2(more, sizeof *more));
    if (source)
        source->heir = &row->source;
}

static void copy_row(gpointer row, gpointer value, gpointer sum) {
    add_row(sum, row, &((Row *)row)->source);
}

static void add_mapper(gpointer function, gpointer bytes, gpointer sum) {
    GHashTable *mappers = ((Sum *)sum)->mappers;
    if (GPOINTER_TO_SIZE(bytes) > GPOINTER_TO_SIZE(g_hash_table_lookup(mappers, function)))
        g_hash_table_insert(mappers, function, bytes);
}

TtHeapReader *tt_heap_reader_new(const TtSegment *segment, const TtRecordOptions *options,
                                 GError **error) {
    TtHeapPaths *paths = tt_heap_paths_new(segment, options, error);
    if (!paths)
        return NULL;
    TtHeapReader *reader = g_new0(TtHeapReader, 1);
    reader->segment = segment;
    reader->paths = paths;
    reader->history = tt_heap_history_new(segment);
    init_sum(&reader->cleared, tt_process_table_new(OWN_ROWS));
    return reader;
}

void tt_heap_reader_free(TtHeapReader *reader) {
    clear_sum(&reader->cleared);
    tt_heap_history_free(reader->history);
    tt_heap_paths_free(reader->paths);
    g_free(reader);
}

void tt_heap_reader_add_module(TtHeapReader *reader, guint32 id, TtElf *elf, GPid pid,
                               guint64 address) {
    tt_heap_paths_add_module(reader->paths, id, elf, pid, address);
}

void tt_heap_reader_reset(TtHeapReader *reader) {
    tt_heap_history_free(reader->history);
    reader->history = tt_heap_history_new(reader->segment);
    reader->next_reading = 0;
    clear_sum(&reader->cleared);
    init_sum(&reader->cleared, tt_process_table_new(OWN_ROWS));
}

// One image's heap, while it is added to a sum.
typedef struct {
    TtHeapReader *reader;
    Sum *sum;
    TtImage *image;
    const TtSharedHeap *heap;
    GHashTable *seen; // The records so far, so that a list that was bent into a loop ends.
    TtId process;
    gint64 end;
} Reading;

static const void *follow(const Reading *reading, const void *address, gsize size) {
    const void *record =
        tt_segment_at(reading->reader->segment, reading->image->base, address, size);
    if (record && g_hash_table_add(reading->seen, (gpointer)record))
        return record;
    reading->image->damaged |= address != NULL;
    return NULL;
}

static TtHeapAmount within(TtHeapAmount part, TtHeapAmount whole) {
    return (TtHeapAmount){MIN(part.blocks, whole.blocks), MIN(part.bytes, whole.bytes)};
}

// The program may be changing the account, so its figures need not agree to the last block.
static gint64 add_account(const Reading *reading, const TtHeapAccount *account, TtId thread,
                          TtHeapSource *source) {
    TtHeapAmount all = account->allocated, live = within(account->live, all);
    TtHeapAmount peak = account->peak_number == TT_FETCH(reading->heap->peak_number)
                            ? within(account->peak, all)
                            : live;
    gboolean is_sound = (all.blocks | all.bytes | account->largest) <= G_MAXINT64;
    reading->image->damaged |= !is_sound;
    if (!is_sound || all.blocks == 0)
        return 0;
    Row row = {
        tt_heap_paths_find(reading->reader->paths, reading->image, account),
        .figures = {.thread = thread,
                    .smallest = (gint64)MIN(account->smallest, account->largest),
                    .largest = (gint64)account->largest,
                    .allocated = {(gint64)all.blocks, (gint64)all.bytes},
                    .peak = {(gint64)peak.blocks, (gint64)peak.bytes},
                    .live = {(gint64)live.blocks, (gint64)live.bytes},
                    .temporary = (gint64)MIN(account->temporary, all.blocks)},
    };
    add_row(reading->sum, &row, source);
    return row.figures.live.bytes;
}

static TtId add_thread_row(const Reading *reading, const TtSharedHeapThread *thread) {
    const TtSharedThread *records = tt_segment_lines_at(
        reading->reader->segment, reading->image->base, TT_FETCH(thread->thread), sizeof *records);
    g_autofree char *name = records ? g_strndup(records->name, sizeof records->name) : NULL;
    TtThread row = {name,
                    reading->process,
                    records ? TT_FETCH(records->tid) : 0,
                    records ? MAX(TT_FETCH(records->count), 1) : 1,
                    TT_UNKNOWN,
                    TT_UNKNOWN};
    return tt_process_table_add_thread(reading->sum->processes, &row, FALSE);
}

static void add_thread(const Reading *reading, const TtSharedHeapThread *thread) {
    const TtSegment *segment = reading->reader->segment;
    TtId row = add_thread_row(reading, thread);
    TtHeapAccount account = {.older = __atomic_load_n(&thread->accounts, __ATOMIC_ACQUIRE)};
    gint64 live = 0;
    for (const TtHeapAccount *at;
         follow(reading, at = account.older, sizeof account) &&
         tt_segment_fetch(segment, reading->image->base, at, &account, sizeof account);)
        live = tt_figure_add(live, add_account(reading, &account, row,
                                               tt_heap_history_source(reading->reader->history,
                                                                      reading->image, at)));
    tt_heap_curve_add(&reading->sum->curve, thread,
                      MAX(TT_FETCH(reading->heap->began), 0) - segment->began,
                      reading->end - segment->began, live);
}

static void add_totals(const Reading *reading) {
    const TtSharedHeap *heap = reading->heap;
    Sum *sum = reading->sum;
    guint64 peak = TT_FETCH(heap->peak);
    if (peak <= G_MAXINT64 && (gint64)peak > sum->info.peak) {
        gint64 began = reading->reader->segment->began, time = TT_FETCH(heap->peak_time);
        sum->info.peak = (gint64)peak;
        sum->info.peak_time = (MAX(MIN(time, reading->end), began) - began) / TT_TIME_PER_NS;
    }
    sum->lost += (gint64)MIN(TT_FETCH(heap->lost), G_MAXINT32);
    for (const TtHeapMapper *mapper = heap->mappers;
         mapper < heap->mappers + TT_HEAP_MAPPERS && TT_FETCH(mapper->place); mapper++)
        add_mapper(
            (gpointer)tt_heap_paths_function_at(reading->reader->paths, TT_FETCH(mapper->place)),
            GSIZE_TO_POINTER(TT_FETCH(mapper->bytes)), sum);
}

// NULL unless it has allocated since the last reset.
static const TtSharedHeap *heap_of(const TtSegment *segment, const TtImage *image) {
    const TtSharedProcess *process = tt_image_process(segment, image);
    const TtSharedHeap *heap =
        process
            ? tt_segment_lines_at(segment, image->base,
                                  __atomic_load_n(&process->heap, __ATOMIC_ACQUIRE), sizeof *heap)
            : NULL;
    return heap && TT_FETCH(heap->epoch) == segment->epoch ? heap : NULL;
}

void tt_heap_reader_take_reading(TtHeapReader *reader, const GPtrArray *images, gint64 now) {
    if (now < reader->next_reading)
        return;
    guint64 began = tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID);
    for (guint i = 0; i < images->len; i++) {
        const TtSharedHeap *heap = heap_of(reader->segment, images->pdata[i]);
        if (heap)
            tt_heap_history_read(reader->history, images->pdata[i], heap, now);
    }
    reader->next_reading =
        now + (gint64)(tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID) - began) * READING_DUTY;
}

static void add_image(TtHeapReader *reader, Sum *sum, TtImage *image, gint64 end) {
    const TtSharedHeap *heap = heap_of(reader->segment, image);
    if (!heap)
        return;
    tt_heap_history_read(reader->history, image, heap,
                         (end - reader->segment->began) / TT_TIME_PER_NS);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree char *program = tt_process_first_word(image->command);
    TtProcessEntry entry = {MAX(image->pid, 0), image->parent_pid, image->serial,
                            image->command,     program,           image->is_repeat};
    gboolean has_ended = __atomic_load_n(&image->ended, __ATOMIC_ACQUIRE) != 0;
    Reading reading = {reader, sum,
                       image,  heap,
                       seen,   tt_process_table_add_process(sum->processes, &entry, has_ended),
                       end};
    const TtSharedHeapThread *thread = __atomic_load_n(&heap->threads, __ATOMIC_ACQUIRE);
    for (; (thread = follow(&reading, thread, sizeof *thread)); thread = TT_FETCH(thread->older))
        add_thread(&reading, thread);
    add_totals(&reading);
}

void tt_heap_reader_clear_away(TtHeapReader *reader, TtImage *image, gint64 end) {
    add_image(reader, &reader->cleared, image, end);
    tt_heap_history_retire(reader->history, image);
    tt_heap_paths_forget_image(reader->paths, image);
}

static int compare_rows(gconstpointer left, gconstpointer right) {
    const Row *a = *(const Row *const *)left, *b = *(const Row *const *)right;
    if (a->step != b->step)
        return a->step->id < b->step->id ? -1 : 1;
    if (a->figures.thread != b->figures.thread)
        return a->figures.thread < b->figures.thread ? -1 : 1;
    return (a->figures.largest > b->figures.largest) - (a->figures.largest < b->figures.largest);
}

static void list_row(gpointer row, gpointer value, gpointer rows) {
    g_ptr_array_add(rows, row);
}

static void write_rows(TtHeapReader *reader, const Sum *sum, TtBuilder *builder) {
    g_autoptr(TtBuilder) own = tt_builder_new(TT_UNIT_NS);
    tt_process_table_build(sum->processes, own);
    g_autofree TtId *threads = tt_threads_match(builder, tt_builder_session(own));
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_hash_table_foreach(sum->rows, list_row, rows);
    g_ptr_array_sort(rows, compare_rows);
    TtHeapPathWriter *writer = tt_heap_path_writer_new(reader->paths, builder);
    for (guint i = 0; i < rows->len; i++) {
        Row *row = rows->pdata[i];
        const TtHeapStep *requester = tt_heap_step_requester(row->step);
        TtAllocation allocation = row->figures;
        allocation.frame = tt_heap_path_writer_add(writer, requester);
        allocation.thread = threads[allocation.thread];
        allocation.is_runtimes = tt_heap_step_is_runtimes(requester);
        row->source.allocation = tt_builder_add_allocation(builder, &allocation);
        gsize before = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, row->step));
        g_hash_table_insert(counts, (gpointer)row->step,
                            GSIZE_TO_POINTER(before + allocation.allocated.blocks));
    }
    tt_heap_path_writer_free(writer);
    tt_heap_warn_of_pools(builder, counts);
}

static void warn_of_mapper(gpointer function, gpointer bytes, gpointer builder) {
    tt_heap_warn_of_mapper(builder, function, GPOINTER_TO_SIZE(bytes));
}

void tt_heap_reader_build(TtHeapReader *reader, const GPtrArray *images, const gint64 *ends,
                          TtBuilder *builder) {
    g_autofree Sum *sum = g_memdup2(&reader->cleared, sizeof *sum);
    init_sum(sum, tt_process_table_copy(reader->cleared.processes));
    g_hash_table_foreach(reader->cleared.rows, copy_row, sum);
    g_hash_table_foreach(reader->cleared.mappers, add_mapper, sum);
    for (guint i = 0; i < images->len; i++)
        add_image(reader, sum, images->pdata[i], ends[i]);
    write_rows(reader, sum, builder);
    tt_heap_history_write(reader->history, tt_builder_session(builder));
    tt_heap_curve_write(&sum->curve, builder);
    g_hash_table_foreach(sum->mappers, warn_of_mapper, builder);
    if (sum->lost > 0)
        tt_builder_warn(builder,
                        _("Some calls of the allocator were not recorded: a signal handler "
                          "made them in the middle of another, or memory ran out."));
    TtHeapInfo *info = &tt_builder_session(builder)->info.heap;
    *info = sum->info;
    info->is_recorded = TRUE;
    clear_sum(sum);
}
