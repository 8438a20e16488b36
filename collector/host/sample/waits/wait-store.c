#include "collector/host/sample/waits/wait-store.h"

#include "data/demangle/demangle.h"
#include "data/model/command-line.h"
#include "data/model/copy.h"
#include "data/util/hash.h"

enum {
    MOST_FRAMES = 100000,
    MOST_SITES = 200000,
    MOST_TARGETS = 4096,
    // Further out, a path has each function once, so that recursion does not make it long.
    EXACT_FRAMES = 24,
    // What is kept of a new path once there are too many.
    LEAST_FRAMES = 4,
    // A process ends within these times of its main thread's last moment, and of its last of all.
    ENDING_NANOSECONDS = 1000000,
    TEARDOWN_NANOSECONDS = 50000000,
    JOINING_NANOSECONDS = 5000000,
};

struct TtWaitStore {
    TtBuilder *builder; // Its frames have an index into `places` for their function.
    TtWaitWriter *writer;
    GPtrArray *places; // TtStackFrame.
    GHashTable *place_ids, *targets;
};

static guint hash_place(gconstpointer key) {
    const TtStackFrame *frame = key;
    return (guint)tt_hash_mix((guintptr)frame->function, (guintptr)frame->point);
}

static gboolean same_place(gconstpointer left, gconstpointer right) {
    const TtStackFrame *a = left, *b = right;
    return a->function == b->function && a->point == b->point;
}

TtWaitStore *tt_wait_store_new(void) {
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    TtWaitStore store = {builder, tt_wait_writer_new(builder),
                         g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new(hash_place, same_place),
                         g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL)};
    return g_memdup2(&store, sizeof store);
}

void tt_wait_store_free(TtWaitStore *store) {
    tt_wait_writer_free(store->writer);
    tt_builder_free(store->builder);
    g_hash_table_unref(store->place_ids);
    g_hash_table_unref(store->targets);
    g_ptr_array_unref(store->places);
    g_free(store);
}

static TtId find_place(TtWaitStore *store, const TtStackFrame *frame) {
    gpointer id;
    if (g_hash_table_lookup_extended(store->place_ids, frame, NULL, &id))
        return GPOINTER_TO_UINT(id);
    gpointer copy = g_memdup2(frame, sizeof *frame);
    g_hash_table_insert(store->place_ids, copy, GUINT_TO_POINTER(store->places->len));
    g_ptr_array_add(store->places, copy);
    return store->places->len - 1;
}

// TT_NO_ID if the path is new and `may_add` is not set.
static TtId find_path(TtWaitStore *store, const TtStackFrame *frames, guint count,
                      gboolean may_add) {
    g_autoptr(GHashTable) seen = count > EXACT_FRAMES ? g_hash_table_new(NULL, NULL) : NULL;
    TtId id = TT_NO_ID;
    for (guint i = count; i-- > 0;) {
        if (i >= EXACT_FRAMES && !g_hash_table_add(seen, (gpointer)frames[i].function))
            continue;
        TtWaitFrame frame = {id, .function = find_place(store, &frames[i])};
        if (!may_add && !tt_wait_writer_has_frame(store->writer, &frame))
            return TT_NO_ID;
        id = tt_wait_writer_frame(store->writer, frame);
    }
    return id;
}

TtId tt_wait_store_path(TtWaitStore *store, const TtStackFrame *frames, guint count) {
    guint known = tt_builder_session(store->builder)->wait_frames->len;
    TtId id = find_path(store, frames, count, known < MOST_FRAMES);
    return id != TT_NO_ID
               ? id
               : find_path(store, frames, MIN(count, LEAST_FRAMES), known < 2 * MOST_FRAMES);
}

const char *tt_wait_store_target(TtWaitStore *store, const char *name) {
    if (!name)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    char *known = g_hash_table_lookup(store->targets, valid);
    if (!known && g_hash_table_size(store->targets) < MOST_TARGETS)
        g_hash_table_add(store->targets, known = g_steal_pointer(&valid));
    return known;
}

TtId tt_wait_store_site(TtWaitStore *store, TtWaitSite site) {
    if (tt_builder_session(store->builder)->wait_sites->len >= MOST_SITES) {
        site.frame = TT_NO_ID;
        site.target = NULL;
    }
    return tt_wait_writer_site(store->writer, site);
}

void tt_wait_store_span(TtWaitStore *store, const TtWaitSpan *span) {
    tt_wait_writer_span(store->writer, span);
}

void tt_wait_store_forget_spans(TtWaitStore *store) {
    g_array_set_size(tt_builder_session(store->builder)->wait_spans, 0);
}

static gboolean is_system_file(const char *file) {
    static const char *const folders[] = {"/usr/include/", "/include/c++/", "/rustc/"};
    for (gsize i = 0; file && i < G_N_ELEMENTS(folders); i++)
        if (strstr(file, folders[i]))
            return TRUE;
    return FALSE;
}

static gboolean is_system_module(const TtCodeModule *module) {
    return module && (module->role != TT_ROLE_ORDINARY || strstr(module->path, "/libstdc++.so") ||
                      strstr(module->path, "/libc++.so"));
}

// A call of std::mutex::lock() is of more use than the line in its header that was inlined there.
static void find_line(const TtCodePoint *point, TtWaitFrame *frame) {
    if (!tt_code_point_line(point, &frame->file, &frame->line))
        *frame = (TtWaitFrame){0};
    TtElf *names = point->function->module->names;
    if (!names || point->file || !is_system_file(frame->file))
        return;
    for (const TtElfInlinedCall *call = tt_elf_source_at(names, point->address)->inlined;
         call && is_system_file(frame->file); call = call->outer) {
        frame->file = call->call_file;
        frame->line = call->call_line;
    }
}

// `before` chains the draft's functions of one symbol, of which `last` is the last.
static TtId find_function(const TtSession *draft, const TtCodeFunction *function, TtId last,
                          const TtId *before) {
    TtId best = TT_NO_ID;
    for (TtId id = last, most = 0; id != TT_NO_ID; id = before[id]) {
        const TtFunction *row = tt_session_function(draft, id);
        TtId merit = 1 + 2 * (function->code && function->code->address == row->address) +
                     (function->module &&
                      g_strcmp0(tt_session_module_path(draft, row), function->module->path) == 0);
        if (merit > most)
            best = id;
        most = MAX(most, merit);
    }
    return best;
}

static void name_frames(const TtWaitStore *store, TtBuilder *copy, const TtCallLinks *links,
                        const TtSession *draft) {
    GArray *frames = tt_builder_session(copy)->wait_frames;
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(tt_hash_text, g_str_equal);
    g_autofree TtId *before = tt_ids_new_absent(draft->functions->len);
    for (TtId id = 0; id < draft->functions->len; id++) {
        gpointer symbol = (gpointer)tt_session_function(draft, id)->symbol;
        before[id] = GPOINTER_TO_UINT(g_hash_table_lookup(by_symbol, symbol)) - 1;
        g_hash_table_insert(by_symbol, symbol, GUINT_TO_POINTER(id + 1));
    }
    g_autofree TtWaitFrame *named = g_new0(TtWaitFrame, store->places->len + 1);
    for (guint i = 0; i < store->places->len; i++) {
        const TtStackFrame *place = store->places->pdata[i];
        const TtCodeFunction *function = tt_call_links_usual_name(links, place->function);
        if (place->point && place->point->function->module)
            find_line(place->point, &named[i]);
        TtId last = GPOINTER_TO_UINT(g_hash_table_lookup(by_symbol, function->symbol)) - 1;
        named[i].function = find_function(draft, function, last, before);
        named[i].in_system = is_system_file(named[i].file) || is_system_module(function->module);
        g_autofree char *name = last == TT_NO_ID ? tt_demangle(function->symbol) : NULL;
        named[i].name = tt_builder_intern(copy, name ? name : function->symbol);
    }
    for (TtId id = 0; id < frames->len; id++) {
        TtWaitFrame *frame = &g_array_index(frames, TtWaitFrame, id);
        named[frame->function].parent = frame->parent;
        *frame = named[frame->function];
    }
}

static char *program_of(const TtSession *draft, const TtThread *thread) {
    return thread->process == TT_NO_ID
               ? NULL
               : tt_process_first_word(
                     g_array_index(draft->processes, TtProcess, thread->process).command);
}

// A thread has a row for each program that it ran.
static TtId find_thread(const TtSession *from, TtId thread, const TtSession *draft) {
    const TtThread *wanted = &g_array_index(from->threads, TtThread, thread);
    g_autofree char *program = program_of(from, wanted);
    TtId found = TT_NO_ID;
    for (TtId id = 0; id < draft->threads->len; id++) {
        const TtThread *row = &g_array_index(draft->threads, TtThread, id);
        if (row->tid != wanted->tid)
            continue;
        g_autofree char *other = program_of(draft, row);
        if (found == TT_NO_ID || g_strcmp0(program, other) == 0)
            found = id;
    }
    return found;
}

// The timers know nothing of a thread that made no counted call, as when it slept throughout.
static TtId add_thread(const TtSession *from, TtId thread, TtBuilder *builder) {
    TtThread row = g_array_index(from->threads, TtThread, thread);
    TtSession *draft = tt_builder_session(builder);
    gint32 pid =
        row.process == TT_NO_ID ? 0 : g_array_index(from->processes, TtProcess, row.process).pid;
    for (TtId id = draft->processes->len; pid > 0 && row.tid > 0 && row.count == 1 && id-- > 0;)
        if (g_array_index(draft->processes, TtProcess, id).pid == pid) {
            row.process = id;
            tt_copy_rows(builder, draft->threads, &row, 1);
            return draft->threads->len - 1;
        }
    return TT_NO_ID;
}

static void match_threads(TtSession *copy, const TtSession *from, TtBuilder *builder) {
    g_autofree TtId *ids = tt_ids_new_absent(from->threads->len);
    for (TtId id = 0; id < from->threads->len; id++) {
        ids[id] = find_thread(from, id, tt_builder_session(builder));
        if (ids[id] == TT_NO_ID)
            ids[id] = add_thread(from, id, builder);
    }
    for (TtId id = 0; id < copy->wait_sites->len; id++) {
        TtId *thread = &g_array_index(copy->wait_sites, TtWaitSite, id).thread;
        *thread = ids[MIN(*thread, from->threads->len)];
    }
}

typedef struct {
    gint64 last, last_of_main;
    gint64 awaited; // Up to then, the main thread was still waiting.
} Ending;

// The end of a process ends its threads' waits too. That it was the cause shows in the order: they
// outlast the main thread, which had stopped waiting.
static void mark_never_woken(TtSession *copy, const TtSession *threads) {
    guint count = copy->wait_sites->len, processes = threads->processes->len;
    g_autofree Ending *endings = g_new0(Ending, processes + 1);
    g_autofree TtWaitSpan *sums = g_new0(TtWaitSpan, count + 1);
    g_autofree TtId *process = tt_ids_new_absent(count);
    for (TtId id = 0; id < copy->wait_spans->len; id++) {
        const TtWaitSpan *span = tt_wait_span(copy, id);
        const TtWaitSite *site = tt_wait_site(copy, span->site);
        if (site->waiter != TT_NO_ID || site->thread >= threads->threads->len)
            continue;
        process[span->site] = g_array_index(threads->threads, TtThread, site->thread).process;
        if (process[span->site] == TT_NO_ID)
            continue;
        Ending *ending = &endings[process[span->site]];
        sums[span->site].count += span->count;
        sums[span->site].end = MAX(sums[span->site].end, span->end);
        ending->last = MAX(ending->last, span->end);
        if (g_array_index(threads->threads, TtThread, site->thread).tid ==
            g_array_index(threads->processes, TtProcess, process[span->site]).pid)
            ending->last_of_main = MAX(ending->last_of_main, span->end);
        // A join or a lock ends just after the other thread's wait, which may be the same tick.
        gboolean follows = site->kind == TT_WAIT_THREAD || site->kind == TT_WAIT_LOCK;
        if (site->flags & TT_WAIT_IN_MAIN_THREAD && site->kind != TT_WAIT_OTHER)
            ending->awaited = MAX(ending->awaited, span->end + (follows ? JOINING_NANOSECONDS : 0));
    }
    for (TtId id = 0; id < count; id++) {
        TtWaitSite *site = &g_array_index(copy->wait_sites, TtWaitSite, id);
        if (process[id] == TT_NO_ID || site->flags & TT_WAIT_IN_MAIN_THREAD)
            continue;
        const Ending *ending = &endings[process[id]];
        gint64 end = sums[id].end;
        if (sums[id].count > 0 && sums[id].count < 2 && end >= ending->awaited &&
            end >= ending->last_of_main - ENDING_NANOSECONDS &&
            end >= ending->last - TEARDOWN_NANOSECONDS)
            site->flags |= TT_WAIT_NEVER_WOKEN;
    }
}

void tt_wait_store_build(TtWaitStore *store, const GArray *more, const TtCallLinks *links,
                         const TtSession *threads, TtBuilder *builder) {
    const TtSession *draft = tt_builder_session(builder);
    g_autoptr(TtBuilder) copy = tt_copy_builder(store->builder);
    TtSession *rows = tt_builder_session(copy);
    g_array_append_vals(rows->wait_spans, more->data, more->len);
    mark_never_woken(rows, threads);
    name_frames(store, copy, links, draft);
    if (threads != draft)
        match_threads(rows, threads, builder);
    tt_waits_copy(builder, rows, &(TtWaitCopy){0});
}
