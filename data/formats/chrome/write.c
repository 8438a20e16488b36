// Writes the recorded long calls as Chrome's trace events, for Perfetto and chrome://tracing.
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/io/json.h"
#include "data/model/command-line.h"

#include <glib/gi18n.h>

enum { MAX_CALLERS = 32 };

static void put_task(TtJson *json, const TtSession *session, TtId thread_id) {
    gint32 pid = 0, tid = 0;
    if (thread_id != TT_NO_ID) {
        const TtThread *thread = &g_array_index(session->threads, TtThread, thread_id);
        pid = tid = thread->tid;
        if (thread->process != TT_NO_ID)
            pid = g_array_index(session->processes, TtProcess, thread->process).pid;
    }
    tt_json_int(json, "pid", pid);
    tt_json_int(json, "tid", tid);
}

static void put_name(TtJson *json, const TtSession *session, TtId thread, const char *kind,
                     const char *name) {
    if (!name)
        return;
    tt_json_open(json, NULL, '{');
    tt_json_string(json, "name", kind);
    tt_json_string(json, "ph", "M");
    put_task(json, session, thread);
    tt_json_open(json, "args", '{');
    tt_json_string(json, "name", name);
    tt_json_close(json, '}');
    tt_json_close(json, '}');
}

static void put_names(TtJson *json, const TtSession *session, gboolean with_arguments) {
    g_autofree guint8 *named = g_new0(guint8, session->processes->len + 1);
    for (TtId id = 0; id < session->threads->len; id++) {
        const TtThread *thread = &g_array_index(session->threads, TtThread, id);
        put_name(json, session, id, "thread_name", thread->name);
        if (thread->process == TT_NO_ID || named[thread->process])
            continue;
        named[thread->process] = TRUE;
        const char *command = g_array_index(session->processes, TtProcess, thread->process).command;
        g_autofree char *program = tt_process_first_word(command);
        put_name(json, session, id, "process_name", with_arguments ? command : program);
    }
}

static void put_call(TtJson *json, const TtSession *session, const TtSlowCall *call) {
    tt_json_open(json, NULL, '{');
    tt_json_string(json, "name", tt_session_function(session, call->function)->name);
    tt_json_string(json, "cat", "call");
    tt_json_string(json, "ph", "X");
    tt_json_double(json, "ts", (double)call->start / 1000);
    tt_json_double(json, "dur", (double)call->duration / 1000);
    put_task(json, session, call->thread);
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

// A viewer nests a call inside the one before it.
static int compare_calls(gconstpointer a, gconstpointer b) {
    const TtSlowCall *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->duration < right->duration) - (left->duration > right->duration);
}

const char *tt_chrome_obstacle(const TtSession *session) {
    if (session->slow_calls->len > 0 && g_str_equal(session->info.unit, TT_UNIT_NS))
        return NULL;
    return _("This format is a timeline of single calls, and the profile has none. Ticktree keeps "
             "the longest calls when it records a program with hooks or patching.");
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
    tt_json_close(&json, ']');
    tt_json_close(&json, '}');
    tt_write_note(options,
                  ngettext("The timeline has only the %u long call that was kept, so a gap in it "
                           "is not idle time.",
                           "The timeline has only the %u long calls that were kept, so a gap in it "
                           "is not idle time.",
                           calls->len),
                  calls->len);
    tt_note_left_out(session, TT_PART_SLOW_CALLS | TT_PART_THREADS | TT_PART_WAITING, options);
    return TRUE;
}
