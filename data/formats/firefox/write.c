// Writes the Firefox Profiler's "Gecko" format, version 24. The profiler upgrades old versions as
// it loads them, so this one stays readable. Each thread has tables of its own, whose rows are
// arrays in the order of the table's `schema`. Times are in milliseconds.
#include "data/analysis/timeline/ticks.h"
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/unique-names.h"
#include "data/formats/io/json.h"
#include "data/model/command-line.h"

#include <glib/gi18n.h>

enum { VERSION = 24, MOST_TICKS = 1000000, INTERVAL_PHASE = 1 };

// The grey one is the default. The graph of a thread's activity leaves out a transparent one.
typedef enum { OTHER, RUNNING, WAITING, REGION, SLOW_CALL, CATEGORY_COUNT } Category;
static const char *const categories[CATEGORY_COUNT][2] = {{"Other", "grey"},
                                                          {"Running", "yellow"},
                                                          {"Waiting", "transparent"},
                                                          {"Region", "green"},
                                                          {"Slow call", "blue"}};

// Numbers things in the order in which they are first met.
typedef struct {
    GHashTable *numbers; // Plus one.
    GPtrArray *keys;
} Numbering;

// The key of a stack is twice its node, and that of a frame twice its function; plus one where
// the thread waits in it. A frame's name is the string of the same number.
typedef struct {
    TtJson *json;
    const TtSession *session;
    Numbering stacks, frames;
    GPtrArray *strings;
} Thread;

static gint64 find_number(const Numbering *numbering, gsize key) {
    return (gint64)GPOINTER_TO_SIZE(
               g_hash_table_lookup(numbering->numbers, GSIZE_TO_POINTER(key))) -
           1;
}

static gint64 number(Numbering *numbering, gsize key) {
    if (find_number(numbering, key) < 0) {
        g_ptr_array_add(numbering->keys, GSIZE_TO_POINTER(key));
        g_hash_table_insert(numbering->numbers, GSIZE_TO_POINTER(key),
                            GSIZE_TO_POINTER(numbering->keys->len));
    }
    return find_number(numbering, key);
}

// A stack must come after its prefix.
static gint64 number_stack(Thread *thread, const TtTick *tick, GArray *callers) {
    for (TtId at = tt_session_node(thread->session, tick->node)->parent;
         at != TT_NO_ID && find_number(&thread->stacks, (gsize)at * 2) < 0;
         at = tt_session_node(thread->session, at)->parent)
        g_array_append_val(callers, at);
    for (guint i = callers->len; i-- > 0;)
        number(&thread->stacks, (gsize)g_array_index(callers, TtId, i) * 2);
    g_array_set_size(callers, 0);
    return number(&thread->stacks, (gsize)tick->node * 2 + !!tick->is_waiting);
}

static void open_table(TtJson *json, const char *name, const char *const *columns) {
    tt_json_open(json, name, '{');
    tt_json_open(json, "schema", '{');
    for (gint64 i = 0; columns[i]; i++)
        tt_json_int(json, columns[i], i);
    tt_json_close(json, '}');
    tt_json_open(json, "data", '[');
}

static void close_table(TtJson *json) {
    tt_json_close(json, ']');
    tt_json_close(json, '}');
}

static void put_sample(TtJson *json, gint64 stack, gint64 time, gint64 running) {
    tt_json_open(json, NULL, '[');
    tt_json_int(json, NULL, stack);
    tt_json_double(json, NULL, (double)time / 1e6);
    tt_json_int(json, NULL, 0);
    tt_json_int(json, NULL, running);
    tt_json_close(json, ']');
}

// A sample is drawn halfway to its neighbours, so a gap gets an empty one at either end.
static void put_samples(Thread *thread, const GArray *ticks, gint64 interval) {
    g_autoptr(GArray) callers = g_array_new(FALSE, FALSE, sizeof(TtId));
    open_table(thread->json, "samples",
               (const char *[]){"stack", "time", "responsiveness", "threadCPUDelta", NULL});
    for (guint i = 0; i < ticks->len; i++) {
        const TtTick *tick = &g_array_index(ticks, TtTick, i);
        if (i > 0 && tick->time - tick[-1].time > interval)
            put_sample(thread->json, TT_UNKNOWN, tick[-1].time + interval, 0);
        if (i > 0 && tick->time - tick[-1].time > 2 * interval)
            put_sample(thread->json, TT_UNKNOWN, tick->time - interval, 0);
        put_sample(thread->json, number_stack(thread, tick, callers), tick->time,
                   tick->is_waiting ? 0 : interval);
    }
    close_table(thread->json);
}

static void put_stacks(Thread *thread) {
    open_table(thread->json, "stackTable", (const char *[]){"prefix", "frame", NULL});
    for (guint i = 0; i < thread->stacks.keys->len; i++) {
        gsize key = GPOINTER_TO_SIZE(thread->stacks.keys->pdata[i]);
        const TtNode *node = tt_session_node(thread->session, (TtId)(key / 2));
        tt_json_open(thread->json, NULL, '[');
        tt_json_int(thread->json, NULL,
                    node->parent == TT_NO_ID
                        ? TT_UNKNOWN
                        : find_number(&thread->stacks, (gsize)node->parent * 2));
        tt_json_int(thread->json, NULL,
                    number(&thread->frames, (gsize)node->function * 2 + key % 2));
        tt_json_close(thread->json, ']');
    }
    close_table(thread->json);
}

static void put_frames(Thread *thread) {
    TtJson *json = thread->json;
    open_table(json, "frameTable",
               (const char *[]){"location", "relevantForJS", "innerWindowID", "implementation",
                                "optimizations", "line", "column", "category", "subcategory",
                                NULL});
    for (guint i = 0; i < thread->frames.keys->len; i++) {
        gsize key = GPOINTER_TO_SIZE(thread->frames.keys->pdata[i]);
        const TtFunction *function = tt_session_function(thread->session, (TtId)(key / 2));
        const char *module = function->module == TT_NO_ID
                                 ? NULL
                                 : tt_session_module_name(thread->session, function->module);
        g_ptr_array_add(thread->strings, module
                                             ? g_strdup_printf("%s (in %s)", function->name, module)
                                             : g_strdup(function->name));
        tt_json_open(json, NULL, '[');
        tt_json_int(json, NULL, i);
        tt_json_bool(json, NULL, FALSE);
        const gint64 rest[] = {
            0, TT_UNKNOWN, TT_UNKNOWN, TT_UNKNOWN, TT_UNKNOWN, key % 2 ? WAITING : RUNNING, 0};
        for (gsize k = 0; k < G_N_ELEMENTS(rest); k++)
            tt_json_int(json, NULL, rest[k]);
        tt_json_close(json, ']');
    }
    close_table(json);
}

static void put_markers(Thread *thread, TtId id) {
    TtJson *json = thread->json;
    g_autoptr(GArray) calls = tt_timeline_calls(thread->session, id);
    open_table(json, "markers",
               (const char *[]){"name", "startTime", "endTime", "phase", "category", "data", NULL});
    for (guint i = 0; i < calls->len; i++) {
        const TtSlowCall *call = &g_array_index(calls, TtSlowCall, i);
        const TtFunction *function = tt_session_function(thread->session, call->function);
        tt_json_open(json, NULL, '[');
        tt_json_int(json, NULL, thread->strings->len);
        tt_json_double(json, NULL, (double)call->start / 1e6);
        tt_json_double(json, NULL, ((double)call->start + (double)call->duration) / 1e6);
        tt_json_int(json, NULL, INTERVAL_PHASE);
        tt_json_int(json, NULL, function->flags & TT_FUNCTION_REGION ? REGION : SLOW_CALL);
        tt_json_string(json, NULL, NULL);
        tt_json_close(json, ']');
        g_ptr_array_add(thread->strings, g_strdup(function->name));
    }
    close_table(json);
}

static void put_identity(TtJson *json, const TtSession *session, TtId id, gboolean with_arguments) {
    const TtThread *row = id == TT_NO_ID ? NULL : &g_array_index(session->threads, TtThread, id);
    const TtProcess *process = row && row->process != TT_NO_ID
                                   ? &g_array_index(session->processes, TtProcess, row->process)
                                   : NULL;
    g_autofree char *label = row ? tt_label_thread(session, id) : NULL;
    g_autofree char *program = process ? tt_process_first_word(process->command) : NULL;
    tt_json_string(json, "name", !row ? "All threads" : row->name ? row->name : label);
    tt_json_string(json, "processType", "default");
    if (program)
        tt_json_string(json, "processName", with_arguments ? process->command : program);
    tt_json_int(json, "pid", process ? process->pid : 0);
    tt_json_int(json, "tid", row ? row->tid : 0);
    tt_json_int(json, "registerTime", 0);
    tt_json_string(json, "unregisterTime", NULL);
}

static void put_thread(TtJson *json, const TtSession *session, TtId id, gint64 interval,
                       const TtWriteOptions *options) {
    g_autoptr(GArray) ticks = tt_ticks_new(session, id, interval);
    if (ticks->len == 0)
        return;
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL),
                          frames = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) stack_keys = g_ptr_array_new(), frame_keys = g_ptr_array_new();
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    Thread thread = {json, session, {stacks, stack_keys}, {frames, frame_keys}, strings};
    tt_json_open(json, NULL, '{');
    put_identity(json, session, id, options->with_arguments);
    put_samples(&thread, ticks, interval);
    put_stacks(&thread);
    put_frames(&thread);
    put_markers(&thread, id);
    tt_json_open(json, "stringTable", '[');
    for (guint i = 0; i < strings->len; i++)
        tt_json_string(json, NULL, strings->pdata[i]);
    tt_json_close(json, ']');
    tt_json_close(json, '}');
}

static void put_empty_list(TtJson *json, const char *key) {
    tt_json_open(json, key, '[');
    tt_json_close(json, ']');
}

static void put_meta(TtJson *json, const TtSession *session, gint64 interval, const char *title) {
    tt_json_open(json, "meta", '{');
    tt_json_int(json, "version", VERSION);
    tt_json_string(json, "product", *title ? title : "Ticktree");
    tt_json_double(json, "interval", (double)interval / 1e6);
    tt_json_int(json, "startTime", session->info.started / 1000);
    tt_json_string(json, "shutdownTime", NULL);
    tt_json_int(json, "processType", 0);
    tt_json_int(json, "stackwalk", 1);
    tt_json_int(json, "debug", 0);
    tt_json_int(json, "gcpoison", 0);
    tt_json_int(json, "asyncstack", 0);
    tt_json_bool(json, "presymbolicated", TRUE);
    tt_json_open(json, "sampleUnits", '{');
    tt_json_string(json, "time", "ms");
    tt_json_string(json, "eventDelay", "ms");
    tt_json_string(json, "threadCPUDelta", "ns");
    tt_json_close(json, '}');
    tt_json_open(json, "categories", '[');
    for (Category i = 0; i < CATEGORY_COUNT; i++) {
        tt_json_open(json, NULL, '{');
        tt_json_string(json, "name", categories[i][0]);
        tt_json_string(json, "color", categories[i][1]);
        tt_json_open(json, "subcategories", '[');
        tt_json_string(json, NULL, "Other");
        tt_json_close(json, ']');
        tt_json_close(json, '}');
    }
    tt_json_close(json, ']');
    put_empty_list(json, "markerSchema");
    tt_json_close(json, '}');
}

const char *tt_firefox_obstacle(const TtSession *session) {
    if (tt_timeline_shows_event(session))
        return NULL;
    return _("This format is a timeline of samples, and the profile has none. A single recording "
             "has one for its times, and so has the output of “perf script”.");
}

gboolean tt_firefox_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                          GError **error) {
    gint64 interval = tt_ticks_choose_interval(session, MOST_TICKS);
    g_autofree char *title = tt_write_title(session, options);
    TtJson json = {.out = out};
    tt_json_open(&json, NULL, '{');
    put_meta(&json, session, interval, title);
    put_empty_list(&json, "libs");
    put_empty_list(&json, "processes");
    put_empty_list(&json, "pausedRanges");
    tt_json_open(&json, "threads", '[');
    for (TtId id = 0; id < session->threads->len; id++)
        put_thread(&json, session, id, interval, options);
    put_thread(&json, session, TT_NO_ID, interval, options);
    tt_json_close(&json, ']');
    tt_json_close(&json, '}');
    tt_note_ticks(interval, options);
    tt_note_left_out(
        session, TT_PART_PATHS | TT_PART_SLOW_CALLS | TT_PART_THREADS | TT_PART_WAITING, options);
    return !g_cancellable_set_error_if_cancelled(options->cancellable, error);
}
