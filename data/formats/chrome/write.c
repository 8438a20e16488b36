// Writes Chrome's trace events, for Perfetto and chrome://tracing. The long calls are on their
// threads. The samples would not nest with them, so each thread has a second track for those, on
// which a function lasts for as long as it stays on the stack.
#include "data/analysis/timeline/ticks.h"
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/unique-names.h"
#include "data/formats/io/json.h"
#include "data/model/command-line.h"

#include <glib/gi18n.h>

enum {
    MAX_CALLERS = 32,
    MOST_TICKS = 100000,
    DEEPEST = 256,
    FIRST_TRACK = 1 << 23, // Linux gives no thread such an id.
};

static void put_task(TtJson *json, const TtSession *session, TtId thread_id, gboolean of_samples) {
    gint32 pid = 0, tid = 0;
    if (thread_id != TT_NO_ID) {
        const TtThread *thread = &g_array_index(session->threads, TtThread, thread_id);
        pid = tid = thread->tid;
        if (thread->process != TT_NO_ID)
            pid = g_array_index(session->processes, TtProcess, thread->process).pid;
    }
    tt_json_int(json, "pid", pid);
    tt_json_int(json, "tid", of_samples ? FIRST_TRACK + (gint64)(TtId)(thread_id + 1) : tid);
}

static void put_name(TtJson *json, const TtSession *session, TtId thread, gboolean of_samples,
                     const char *kind, const char *name) {
    if (!name)
        return;
    tt_json_open(json, NULL, '{');
    tt_json_string(json, "name", kind);
    tt_json_string(json, "ph", "M");
    put_task(json, session, thread, of_samples);
    tt_json_open(json, "args", '{');
    tt_json_string(json, "name", name);
    tt_json_close(json, '}');
    tt_json_close(json, '}');
}

static void put_names(TtJson *json, const TtSession *session, gboolean with_arguments) {
    g_autofree guint8 *named = g_new0(guint8, session->processes->len + 1);
    for (TtId id = 0; id < session->threads->len; id++) {
        const TtThread *thread = &g_array_index(session->threads, TtThread, id);
        put_name(json, session, id, FALSE, "thread_name", thread->name);
        if (thread->process == TT_NO_ID || named[thread->process])
            continue;
        named[thread->process] = TRUE;
        const char *command = g_array_index(session->processes, TtProcess, thread->process).command;
        g_autofree char *program = tt_process_first_word(command);
        put_name(json, session, id, FALSE, "process_name", with_arguments ? command : program);
    }
}

static void put_call(TtJson *json, const TtSession *session, const TtSlowCall *call) {
    tt_json_open(json, NULL, '{');
    tt_json_string(json, "name", tt_session_function(session, call->function)->name);
    tt_json_string(json, "cat", "call");
    tt_json_string(json, "ph", "X");
    tt_json_double(json, "ts", (double)call->start / 1000);
    tt_json_double(json, "dur", (double)call->duration / 1000);
    put_task(json, session, call->thread, FALSE);
    tt_json_open(json, "args", '{');
    if (call->unfinished)
        tt_json_bool(json, "unfinished", TRUE);
    tt_json_open(json, "callers", '[');
    TtId node = call->node == TT_NO_ID ? TT_NO_ID : tt_session_node(session, call->node)->parent;
    for (guint i = 0; i < MAX_CALLERS && node != TT_NO_ID; i++) {
        const TtNode *caller = tt_session_node(session, node);
        tt_json_string(json, NULL, tt_session_function(session, caller->function)->name);
        node = caller->parent;
    }
    if (node != TT_NO_ID)
        tt_json_string(json, NULL, "…");
    tt_json_close(json, ']');
    tt_json_close(json, '}');
    tt_json_close(json, '}');
}

typedef struct {
    TtJson *json;
    const TtSession *session;
    TtId thread;
    TtId open[DEEPEST + 1]; // Nodes from the root on, and TT_NO_ID for waiting.
    guint depth;
} Track;

static void put_edge(const Track *track, const char *phase, TtId node, gint64 time) {
    const TtSession *session = track->session;
    tt_json_open(track->json, NULL, '{');
    tt_json_string(
        track->json, "name",
        node == TT_NO_ID
            ? "[waiting]"
            : tt_session_function(session, tt_session_node(session, node)->function)->name);
    tt_json_string(track->json, "cat", "sample");
    tt_json_string(track->json, "ph", phase);
    tt_json_double(track->json, "ts", (double)time / 1000);
    put_task(track->json, session, track->thread, TRUE);
    tt_json_close(track->json, '}');
}

static void change_stack(Track *track, const TtId *stack, guint depth, gint64 time) {
    guint same = 0;
    while (same < MIN(depth, track->depth) && stack[same] == track->open[same])
        same++;
    while (track->depth > same)
        put_edge(track, "E", track->open[--track->depth], time);
    for (; track->depth < depth; track->depth++)
        put_edge(track, "B", track->open[track->depth] = stack[track->depth], time);
}

// `shown` leads from a node to itself, or to its caller if it is too deep.
static void put_samples(Track *track, const TtId *shown, gint64 interval) {
    const TtSession *session = track->session;
    g_autoptr(GArray) ticks = tt_ticks_new(session, track->thread, interval);
    if (ticks->len == 0)
        return;
    g_autofree char *label =
        track->thread == TT_NO_ID ? NULL : tt_label_thread(session, track->thread);
    g_autofree char *name = label ? g_strconcat("Samples of ", label, NULL) : g_strdup("Samples");
    put_name(track->json, session, track->thread, TRUE, "thread_name", name);
    for (guint i = 0; i < ticks->len; i++) {
        const TtTick *tick = &g_array_index(ticks, TtTick, i);
        TtId stack[DEEPEST + 1];
        guint first = DEEPEST;
        stack[DEEPEST] = TT_NO_ID;
        for (TtId at = shown[tick->node]; at != TT_NO_ID; at = tt_session_node(session, at)->parent)
            stack[--first] = at;
        change_stack(track, stack + first, DEEPEST - first + !!tick->is_waiting, tick->time);
        if (i + 1 == ticks->len || tick[1].time > tick->time + interval)
            change_stack(track, stack, 0, tick->time + interval);
    }
}

static void put_all_samples(TtJson *json, const TtSession *session, const TtWriteOptions *options) {
    gint64 interval = tt_ticks_choose_interval(session, MOST_TICKS);
    g_autofree TtId *shown = tt_ids_new_absent(session->nodes->len);
    g_autofree guint *depths = g_new0(guint, (gsize)session->nodes->len + 1);
    for (TtId id = 0; id < session->nodes->len; id++) {
        TtId parent = tt_session_node(session, id)->parent;
        depths[id] = parent == TT_NO_ID ? 1 : depths[parent] + 1;
        shown[id] = depths[id] > DEEPEST ? shown[parent] : id;
    }
    for (TtId id = 0; id <= session->threads->len; id++)
        put_samples(&(Track){json, session, .thread = id < session->threads->len ? id : TT_NO_ID},
                    shown, interval);
    tt_note_ticks(interval, options);
}

// A viewer nests a call inside the one before it.
static int compare_calls(gconstpointer a, gconstpointer b) {
    const TtSlowCall *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->duration < right->duration) - (left->duration > right->duration);
}

const char *tt_chrome_obstacle(const TtSession *session) {
    if (tt_timeline_shows_event(session) ||
        (session->slow_calls->len > 0 && g_str_equal(session->info.unit, TT_UNIT_NS)))
        return NULL;
    return _("This format is a timeline, and the profile does not say when things happened. "
             "Recordings and the output of “perf script” do.");
}

gboolean tt_chrome_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                         GError **error) {
    g_autoptr(GArray) calls = g_array_copy(session->slow_calls);
    g_array_sort(calls, compare_calls);
    TtJson json = {.out = out};
    tt_json_open(&json, NULL, '{');
    tt_json_string(&json, "displayTimeUnit", "ns");
    tt_json_open(&json, "traceEvents", '[');
    put_names(&json, session, options->with_arguments);
    for (guint i = 0; i < calls->len; i++)
        put_call(&json, session, &g_array_index(calls, TtSlowCall, i));
    gboolean has_samples = tt_timeline_shows_event(session);
    if (has_samples)
        put_all_samples(&json, session, options);
    tt_json_close(&json, ']');
    tt_json_close(&json, '}');
    if (!has_samples)
        tt_write_note(
            options,
            ngettext("The timeline has only the %u long call that was kept, so a gap in it "
                     "is not idle time.",
                     "The timeline has only the %u long calls that were kept, so a gap in it "
                     "is not idle time.",
                     calls->len),
            calls->len);
    tt_note_left_out(session,
                     TT_PART_SLOW_CALLS | TT_PART_THREADS | TT_PART_WAITING |
                         (has_samples ? TT_PART_PATHS : 0),
                     options);
    return TRUE;
}
