#include "collector/host/snapshot/thread-copy.h"

typedef struct {
    const TtSegment *segment;
    TtImage *image;
    gint64 end;
    gboolean reset;
    GHashTable *seen;   // Every record so far: its thread for a context, otherwise NULL.
    GHashTable *ids;    // A context's index in its thread.
    TtThreadCopy *copy; // The thread being read.
    gint64 longest;     // No time is longer, even with errors in the overhead.
    guint pages;        // Of slots, in all threads so far.
} Reader;

// Sums of figures within these stay far from overflow, whatever the program wrote.
#define LARGEST_COUNT (G_GINT64_CONSTANT(1) << 54)
#define LARGEST_TIME (G_GINT64_CONSTANT(1) << 59)

// How long after its last timed event a thread is taken to have made its last brief call.
#define BRIEF_CALLS_END (G_GINT64_CONSTANT(250000) * TT_TIME_PER_NS)

static gint64 count_of(gint64 value) {
    return CLAMP(value, 0, LARGEST_COUNT);
}

static gint64 bounded(gint64 time) {
    return CLAMP(time, -LARGEST_TIME, LARGEST_TIME);
}

static double nanoseconds(gint64 time) {
    return (double)bounded(time) / TT_TIME_PER_NS;
}

// A clock's reading as nanoseconds since the last reset. Only 0, which means none, becomes 0.
static double moment(const Reader *reader, gint64 time) {
    return time > 0 ? MAX(nanoseconds(MIN(time, reader->end) - reader->segment->began), 1) : 0;
}

// Returns what stands in for a figure that makes no sense.
static gint64 note_damage(const Reader *reader) {
    reader->image->damaged = TRUE;
    return 0;
}

static gint64 plausible(const Reader *reader, gint64 time) {
    return time >= -reader->longest && time <= reader->longest ? time : note_damage(reader);
}

static gint64 plausible_cycles(const Reader *reader, guint64 cycles) {
    return tt_segment_ns(reader->segment, (double)cycles) <= nanoseconds(reader->longest)
               ? (gint64)cycles
               : note_damage(reader);
}

// No thread makes more than a call in a nanosecond.
static gint64 plausible_count(const Reader *reader, guint64 count) {
    return count <= (guint64)reader->longest / TT_TIME_PER_NS ? (gint64)count : note_damage(reader);
}

// The addresses in a list, oldest first. `link` is the offset of each record's `older`.
static GPtrArray *walk(Reader *reader, const void *head, gsize size, gsize alignment, gsize link) {
    GPtrArray *records = g_ptr_array_new();
    for (const void *address = head; address;) {
        const char *record = tt_segment_at(reader->segment, reader->image->base, address, size);
        if (!record || (guintptr)record % alignment ||
            g_hash_table_contains(reader->seen, address)) {
            note_damage(reader);
            break;
        }
        g_hash_table_insert(reader->seen, (gpointer)address, NULL);
        g_ptr_array_add(records, (gpointer)address);
        address = TT_FETCH(*(const void *const *)(record + link));
    }
    for (guint i = 0; i < records->len / 2; i++) {
        gpointer first = records->pdata[i];
        records->pdata[i] = records->pdata[records->len - 1 - i];
        records->pdata[records->len - 1 - i] = first;
    }
    return records;
}

#define WALK(reader, head, type)                                                                   \
    walk(reader, __atomic_load_n(&(head), __ATOMIC_ACQUIRE), sizeof(type), _Alignof(type),         \
         offsetof(type, older))
#define AT(reader, address, type)                                                                  \
    ((const type *)tt_segment_at((reader)->segment, (reader)->image->base, address, sizeof(type)))
#define FETCH(reader, address, copy)                                                               \
    tt_segment_fetch((reader)->segment, (reader)->image->base, address, &(copy), sizeof(copy))

static TtId id_of(const Reader *reader, const TtThreadCopy *thread, const void *context) {
    if (g_hash_table_lookup(reader->seen, context) != thread)
        return TT_NO_ID;
    return GPOINTER_TO_UINT(g_hash_table_lookup(reader->ids, context));
}

// Counters cannot be zeroed under a running thread, so a reset remembers them instead.
static TtBaseline since_reset(Reader *reader, const void *address, TtBaseline now) {
    const TtBaseline *before = g_hash_table_lookup(reader->image->baselines, address);
    TtBaseline change;
    for (gsize i = 0; i < G_N_ELEMENTS(now.values); i++) {
        now.values[i] = bounded(now.values[i]);
        change.values[i] = now.values[i] - (before ? before->values[i] : 0);
    }
    if (reader->reset)
        g_hash_table_insert(reader->image->baselines, (gpointer)address,
                            g_memdup2(&now, sizeof now));
    return change;
}

// The time since the thread's last timed event, which is not yet in its owner.
static gint64 open_time(const Reader *reader, const TtSharedThread *thread) {
    gint64 now = reader->end;
    guint64 pause = reader->image->pause % ((guint64)LARGEST_TIME << 1);
    gint64 paused =
        tt_paused_time(pause, reader->end) - bounded((gint64)(TT_FETCH(thread->pause) >> 1));
    gint64 open =
        now - bounded(TT_FETCH(thread->skew)) - bounded(TT_FETCH(thread->last)) - MAX(paused, 0);
    return CLAMP(open, 0, MAX(now, 0));
}

// How much of that it waited. A process that was killed has left no last reading of its clocks.
static gint64 open_waiting(const Reader *reader, const TtSharedThread *thread) {
    const TtThreadUsage *usage =
        g_hash_table_lookup(reader->image->usage, GINT_TO_POINTER(reader->copy->tid));
    gint64 off_cpu = bounded(TT_FETCH(thread->final_off_cpu));
    if (!off_cpu && usage)
        off_cpu = (usage->was_running ? MIN(usage->read, reader->end) : reader->end) -
                  usage->running * TT_TIME_PER_NS;
    return off_cpu ? MAX(off_cpu - bounded(TT_FETCH(thread->off_cpu)), 0) : 0;
}

// Only the owner is on record as running, but brief calls may have begun until the next tick.
static void add_open_time(const Reader *reader, const TtSharedThread *thread, const void *address,
                          TtContext *context) {
    const void *owner = TT_FETCH(thread->owner), *running = NULL;
    guintptr state = reader->segment->time_every_call ? TT_FETCH(thread->state) : 0;
    if (state & TT_STATE_IDLE)
        running = tt_segment_context_of(reader->segment, reader->image->base, state);
    gboolean is_over = TT_FETCH(thread->ended) && !context->function;
    if ((address != owner && address != running) || is_over)
        return;
    gint64 open = open_time(reader, thread);
    gint64 later = running ? MAX(open - BRIEF_CALLS_END, 0) : 0;
    gint64 share = (address == owner ? open - later : 0) + (address == running ? later : 0);
    context->self += share;
    if (address == (running ? running : owner))
        context->waiting += MIN(open_waiting(reader, thread), share);
    if (address != owner && later > 0 && !(context->flags & TT_CONTEXT_RECURSIVE))
        context->entered = reader->end - later;
}

// It looks at the live `thread`, as an older copy could count the open time twice.
static void copy_contexts(Reader *reader, const TtSharedThread *thread) {
    g_autoptr(GPtrArray) addresses = WALK(reader, thread->contexts, TtContext);
    for (guint id = 0; id < addresses->len; id++) {
        const void *address = addresses->pdata[id];
        TtContext context;
        FETCH(reader, address, context);
        context.self = plausible(reader, context.self) - plausible(reader, context.stolen);
        context.waiting = plausible(reader, context.waiting);
        add_open_time(reader, thread, address, &context);
        TtBaseline change =
            since_reset(reader, address,
                        (TtBaseline){{context.self, plausible(reader, context.overhead),
                                      plausible(reader, context.overflow_time), context.waiting}});
        TtContextCopy copy = {
            .parent = id_of(reader, reader->copy, context.parent),
            .function = context.function,
            .recursive = (context.flags & TT_CONTEXT_RECURSIVE) != 0,
            .flat = id > 0 && !context.parent,
            .measured = nanoseconds(change.values[0]),
            .waiting = MAX(nanoseconds(change.values[3]), 0),
            .overhead = MAX(nanoseconds(change.values[1]), 0),
            .overflow_time = MAX(nanoseconds(change.values[2]), 0),
            .entered = moment(reader, context.entered),
            .node = TT_NO_ID,
        };
        if (context.parent && copy.parent == TT_NO_ID) {
            note_damage(reader);
            copy.flat = id > 0;
        }
        g_array_append_val(reader->copy->contexts, copy);
        g_hash_table_insert(reader->seen, (gpointer)address, reader->copy);
        g_hash_table_insert(reader->ids, (gpointer)address, GUINT_TO_POINTER(id));
    }
}

static void copy_arcs(Reader *reader, const GPtrArray *addresses) {
    for (guint i = 1; i < addresses->len; i++) {
        TtArc arc;
        FETCH(reader, addresses->pdata[i], arc);
        gboolean briefly = reader->segment->time_every_call;
        TtBaseline change = since_reset(
            reader, addresses->pdata[i],
            (TtBaseline){{plausible_count(reader, arc.calls), plausible_count(reader, arc.timed),
                          plausible(reader, arc.inclusive),
                          briefly ? plausible_cycles(reader, arc.cycles) : 0}});
        TtArcCopy copy = {
            .from = id_of(reader, reader->copy, arc.from),
            .to = id_of(reader, reader->copy, arc.to),
            .site = arc.site,
            .flags = arc.flags,
            .route = arc.route < TT_ROUTES ? arc.route : (TtRoute)note_damage(reader),
            .calls = count_of(change.values[0]),
            .brief = briefly ? MAX(tt_segment_ns(reader->segment, (double)change.values[3]), 0) : 0,
            .inclusive = MAX(nanoseconds(change.values[2]), 0),
            .counter = {.callee = TT_NO_ID},
        };
        // A call without a frame has no time, so it is no brief one either.
        copy.timed =
            arc.flags & TT_ARC_BARE ? copy.calls : MIN(count_of(change.values[1]), copy.calls);
        if (copy.from == TT_NO_ID || copy.to == TT_NO_ID) {
            note_damage(reader);
            continue;
        }
        g_array_append_val(reader->copy->arcs, copy);
        if (!(arc.flags & TT_ARC_EXCLUDED)) {
            TtContextCopy *to = tt_thread_copy_context(reader->copy, copy.to);
            to->calls = count_of(to->calls + copy.calls);
            to->timed = count_of(to->timed + copy.timed);
        }
    }
}

static void copy_counters(Reader *reader, const TtSharedThread *thread) {
    const TtSharedProcess *process = tt_image_process(reader->segment, reader->image);
    TtListWalk list = TT_LIST_WALK(reader->segment, reader->image, thread->counters);
    while (tt_list_walk_next(&list)) {
        const void *address = list.address;
        TtCallCounter counter;
        FETCH(reader, address, counter);
        gint64 calls =
            TT_FETCH(process->counters_paused)
                ? 0
                : tt_image_counter_calls(reader->segment, reader->image, thread, &counter);
        calls = MAX(calls - bounded(counter.paused), 0);
        TtBaseline change =
            since_reset(reader, address, (TtBaseline){{plausible_count(reader, (guint64)calls)}});
        TtCounterCopy copy = {counter.function, counter.site, counter.caller, counter.flags,
                              count_of(change.values[0])};
        if (copy.calls > 0 && !(copy.flags & TT_COUNTER_IGNORED))
            g_array_append_val(reader->copy->counters, copy);
    }
    reader->image->damaged |= list.is_broken;
}

static void copy_pages(Reader *reader, const TtSharedThread *thread) {
    TtListWalk list = TT_LIST_WALK(reader->segment, reader->image, thread->pages);
    for (TtPageCopy page; tt_list_walk_next(&list);) {
        if (++reader->pages > tt_segment_most_pages(reader->segment) ||
            !tt_image_read_page(reader->segment, reader->image, list.address, &page)) {
            note_damage(reader);
            break;
        }
        if (reader->reset)
            tt_image_reset_page(reader->image, list.address, &page);
        g_array_append_val(reader->copy->pages, page);
    }
    reader->image->damaged |= list.is_broken;
}

static TtCallCopy copy_call(const Reader *reader, TtLongCall call) {
    gint64 duration = plausible(reader, call.duration);
    return (TtCallCopy){
        .context = id_of(reader, reader->copy, call.context),
        .start = moment(reader, call.start),
        .duration = nanoseconds(MAX(duration, 0)),
    };
}

// Brief calls are counted nowhere else.
static gint64 sum_of_buckets(const GArray *buckets, guint first) {
    gint64 sum = 0;
    for (guint i = first; i < buckets->len; i++)
        sum += g_array_index(buckets, TtBucket, i).calls;
    return count_of(sum);
}

static void copy_block(const Reader *reader, const void *address, guint first) {
    guint64 counts[TT_BLOCK_BUCKETS];
    if (!address)
        return;
    if (!FETCH(reader, address, counts)) {
        note_damage(reader);
        return;
    }
    for (guint i = 0; i < TT_BLOCK_BUCKETS; i++) {
        TtBucket bucket = {first + i, count_of(plausible_count(reader, counts[i]))};
        if (bucket.calls > 0 && bucket.index < tt_bucket_of(LARGEST_TIME / TT_TIME_PER_NS))
            g_array_append_val(reader->copy->buckets, bucket);
    }
}

// The calls of each function that has a site which rested.
static GHashTable *count_rested_functions(const GArray *counters) {
    GHashTable *calls = g_hash_table_new(NULL, NULL);
    const TtCounterCopy *rows = (const TtCounterCopy *)counters->data;
    for (guint i = 0; i < counters->len; i++)
        if (rows[i].flags & TT_COUNTER_RESTED)
            g_hash_table_insert(calls, GSIZE_TO_POINTER(rows[i].function), NULL);
    for (guint i = 0; i < counters->len; i++) {
        gpointer function = GSIZE_TO_POINTER(rows[i].function), sum;
        if (g_hash_table_lookup_extended(calls, function, NULL, &sum))
            g_hash_table_insert(
                calls, function,
                GSIZE_TO_POINTER(count_of((gint64)GPOINTER_TO_SIZE(sum) + rows[i].calls)));
    }
    return calls;
}

// Calls that were made during a rest join the shortest ones.
static void copy_times(Reader *reader, const GPtrArray *addresses) {
    GArray *buckets = reader->copy->buckets;
    g_autoptr(GHashTable) rested = count_rested_functions(reader->copy->counters);
    for (guint i = 0; i < addresses->len; i++) {
        TtTimes times;
        FETCH(reader, addresses->pdata[i], times);
        if (times.epoch != reader->segment->epoch)
            continue;
        TtTimesCopy copy = {
            .function = times.function,
            .timed = plausible_count(reader, times.timed),
            .longest = copy_call(reader, times.longest),
            .first_bucket = buckets->len,
        };
        copy.min = CLAMP(nanoseconds(times.min), 0, copy.longest.duration);
        for (guint block = 0; block < TT_BLOCKS; block++)
            copy_block(reader, times.blocks[block], block * TT_BLOCK_BUCKETS);
        copy.bucket_count = buckets->len - copy.first_bucket;
        if (reader->segment->time_every_call)
            copy.timed = sum_of_buckets(buckets, copy.first_bucket);
        if (copy.bucket_count == 0)
            continue;
        gsize calls =
            GPOINTER_TO_SIZE(g_hash_table_lookup(rested, GSIZE_TO_POINTER(copy.function)));
        g_array_index(buckets, TtBucket, copy.first_bucket).calls +=
            MAX((gint64)calls - sum_of_buckets(buckets, copy.first_bucket), 0);
        g_array_append_val(reader->copy->times, copy);
    }
}

static void copy_slowest(const Reader *reader, const TtLongCall *calls, guint count) {
    for (guint i = 0; i < count; i++) {
        TtCallCopy call =
            calls[i].context ? copy_call(reader, calls[i]) : (TtCallCopy){.context = TT_NO_ID};
        if (call.context != TT_NO_ID)
            g_array_append_val(reader->copy->slowest, call);
    }
}

static void describe(Reader *reader, const TtSharedThread *thread) {
    TtThreadCopy *copy = reader->copy;
    copy->outer = thread->outer;
    copy->tid = thread->tid;
    copy->count = CLAMP(thread->count, 1, G_MAXINT32);
    const TtThreadUsage *usage =
        thread->ended ? NULL
                      : g_hash_table_lookup(reader->image->usage, GINT_TO_POINTER(copy->tid));
    memcpy(copy->name, usage ? usage->name : thread->name, sizeof thread->name);
    TtBaseline change = since_reset(
        reader, copy->address,
        (TtBaseline){{bounded(thread->user) + (usage ? usage->user : 0),
                      bounded(thread->system) + (usage ? usage->system : 0), thread->repairs,
                      plausible_count(reader, (guint64)thread->lost)}});
    copy->user = thread->ended || usage ? MAX(change.values[0], 0) : TT_UNKNOWN;
    copy->system = thread->ended || usage ? MAX(change.values[1], 0) : TT_UNKNOWN;
    // A coroutine may be suspended by one thread and resumed by another, so only the sum is a
    // count.
    copy->repairs = CLAMP(change.values[2], -LARGEST_COUNT, LARGEST_COUNT);
    copy->lost = count_of(change.values[3]);
}

#define NEW_ARRAY(type) g_array_new(FALSE, FALSE, sizeof(type))

static TtThreadCopy *copy_thread(Reader *reader, const void *address) {
    const TtSharedThread *live = AT(reader, address, TtSharedThread);
    TtSharedThread thread;
    FETCH(reader, address, thread);
    TtThreadCopy *copy = reader->copy = g_new(TtThreadCopy, 1);
    *copy = (TtThreadCopy){
        .address = address,
        .contexts = NEW_ARRAY(TtContextCopy),
        .arcs = NEW_ARRAY(TtArcCopy),
        .counters = NEW_ARRAY(TtCounterCopy),
        .pages = NEW_ARRAY(TtPageCopy),
        .times = NEW_ARRAY(TtTimesCopy),
        .buckets = NEW_ARRAY(TtBucket),
        .slowest = NEW_ARRAY(TtCallCopy),
        .row = TT_NO_ID,
    };
    describe(reader, &thread);
    // Listed before the contexts, so that all the contexts they point to are found.
    g_autoptr(GPtrArray) arcs = WALK(reader, live->arcs, TtArc);
    g_autoptr(GPtrArray) times = WALK(reader, live->times, TtTimes);
    copy_contexts(reader, live);
    copy_arcs(reader, arcs);
    copy_counters(reader, live);
    copy_pages(reader, live);
    copy_times(reader, times);
    if (thread.epoch != reader->segment->epoch)
        return copy;
    copy_slowest(reader, thread.slowest, TT_SLOW_CALLS);
    TtLongCall regions[TT_REGIONS];
    if (thread.regions && FETCH(reader, thread.regions, regions))
        copy_slowest(reader, regions, TT_REGIONS);
    return copy;
}

static void free_copy(gpointer data) {
    TtThreadCopy *copy = data;
    GArray *arrays[] = {copy->contexts, copy->arcs,    copy->counters, copy->pages,
                        copy->times,    copy->buckets, copy->slowest};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(copy);
}

static GPtrArray *list_threads(Reader *reader) {
    const TtSharedProcess *process = AT(reader, reader->image->process, TtSharedProcess);
    return process ? WALK(reader, process->threads, TtSharedThread) : g_ptr_array_new();
}

void tt_thread_copies_note_usage(const TtSegment *segment, TtImage *image, gboolean only_active) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Reader reader = {.segment = segment, .image = image, .seen = seen};
    g_autoptr(GPtrArray) addresses = list_threads(&reader);
    for (guint i = 0; i < addresses->len; i++) {
        const TtSharedThread *thread = AT(&reader, addresses->pdata[i], TtSharedThread);
        GPid tid = TT_FETCH(thread->tid);
        const TtThreadUsage *usage = g_hash_table_lookup(image->usage, GINT_TO_POINTER(tid));
        gint64 last_call = bounded(TT_FETCH(thread->last)) + bounded(TT_FETCH(thread->skew));
        if (TT_FETCH(thread->ended))
            g_hash_table_remove(image->usage, GINT_TO_POINTER(tid));
        else if (!only_active || !usage || usage->was_running || last_call > usage->read)
            tt_image_read_usage(segment, image, tid);
    }
}

GPtrArray *tt_thread_copies_new(const TtSegment *segment, TtImage *image, gint64 end,
                                gboolean reset) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    gint64 longest = 2 * tt_segment_now(segment) + (gint64)60000000000 * TT_TIME_PER_NS;
    Reader reader = {segment, image, end, reset, seen, ids, NULL, longest, 0};
    g_autoptr(GPtrArray) addresses = list_threads(&reader);
    GPtrArray *copies = g_ptr_array_new_with_free_func(free_copy);
    for (guint i = 0; i < addresses->len; i++)
        g_ptr_array_add(copies, copy_thread(&reader, addresses->pdata[i]));
    return copies;
}
