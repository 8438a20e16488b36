#include "data/analysis/timeline/lanes.h"

#include "data/demangle/short-names.h"
#include "data/model/command-line.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>
#include <math.h>

// A thread is idle if it ran for less than this share of the busiest one's time.
#define IDLE_SHARE 0.01

enum { DEEPEST_ENTRY = 32, LONGEST_NAME = 80 };

typedef struct {
    TtId id, process, root;
    gint64 began, process_began;
    double running;
    gboolean is_idle;
} Thread;

// Every thread starts in a library or in its language's runtime.
static gboolean is_plumbing(const TtSession *session, const TtFunction *function) {
    static const char *const names[] = {
        "_",      "[",       "std::",    "core::",       "alloc::",
        "<std::", "<core::", "<alloc::", "core.thread.", "runtime."};
    const char *path = tt_session_module_path(session, function);
    if (function->flags & TT_FUNCTION_LIBRARY ||
        (path && strstr(path, ".so") &&
         (g_str_has_prefix(path, "/usr/lib") || g_str_has_prefix(path, "/lib"))))
        return TRUE;
    g_autofree char *name = tt_short_name(function->name);
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(name, names[i]))
            return TRUE;
    return FALSE;
}

// The first of the program's own functions along the heaviest path; or else the root, or NULL.
static char *name_entry(const TtSession *session, TtId root) {
    const TtFunction *entry = NULL;
    for (TtId at = root, depth = 0; at != TT_NO_ID && depth < DEEPEST_ENTRY; depth++) {
        const TtFunction *function =
            tt_session_function(session, tt_session_node(session, at)->function);
        if (!is_plumbing(session, function))
            return tt_short_name(function->name);
        if (at == root && !(function->flags & TT_FUNCTION_SYNTHETIC))
            entry = function;
        TtIds children = tt_session_children(session, at);
        at = TT_NO_ID;
        for (guint i = 0; i < children.count; i++)
            if (at == TT_NO_ID || tt_session_node(session, children.ids[i])->tree >
                                      tt_session_node(session, at)->tree)
                at = children.ids[i];
    }
    return entry ? tt_short_name(entry->name) : NULL;
}

static gboolean is_main(const TtSession *session, const Thread *thread) {
    return thread->process != TT_NO_ID &&
           g_array_index(session->threads, TtThread, thread->id).tid ==
               g_array_index(session->processes, TtProcess, thread->process).pid;
}

// With `is_process` it stands for its process too, and gets its number.
static char *label_thread(const TtSession *session, const Thread *thread, gboolean is_process) {
    if (thread->id == TT_NO_ID)
        return g_strdup(session->threads->len ? _("No thread") : _("All threads"));
    const TtThread *row = &g_array_index(session->threads, TtThread, thread->id);
    GString *label = g_string_new(row->name);
    if (label->len == 0)
        g_string_printf(label, _("Thread %d"), row->tid);
    else if (is_process && row->count == 1)
        g_string_append_printf(label, " (%d)", row->tid);
    g_autofree char *entry = name_entry(session, thread->root);
    // That tells other threads apart, but of a main thread it is no news.
    gboolean is_nameless = entry && (*entry == '_' || strstr(entry, "+0x"));
    if (entry && g_strcmp0(entry, row->name) != 0 && !(is_nameless && is_main(session, thread))) {
        g_autofree char *valid = g_utf8_make_valid(entry, MIN((gssize)strlen(entry), LONGEST_NAME));
        g_string_append_printf(label, " · %s", valid);
    }
    if (row->count > 1)
        g_string_append_printf(label, " ×%u", row->count);
    return g_string_free(label, FALSE);
}

static char *label_process(const TtSession *session, TtId id) {
    const TtProcess *process = &g_array_index(session->processes, TtProcess, id);
    g_autofree char *program = tt_process_program(process->command);
    g_autofree char *name = program ? g_filename_display_basename(program) : g_strdup(_("Process"));
    return process->count > 1 ? g_strdup_printf("%s ×%u", name, process->count)
                              : g_strdup_printf("%s (%d)", name, process->pid);
}

// A bucket such as "[not sampled]" tells nothing of a thread, however much time it has.
static gint64 weigh_root(const TtSession *session, TtId root) {
    const TtNode *node = tt_session_node(session, root);
    return tt_session_function(session, node->function)->flags & TT_FUNCTION_SYNTHETIC ? -1
                                                                                       : node->tree;
}

// By thread, and last for none. One that has nothing to show begins at G_MAXINT64.
static Thread *survey_threads(const TtSession *session) {
    guint count = session->threads->len;
    Thread *threads = g_new(Thread, count + 1);
    for (TtId id = 0; id < count; id++)
        threads[id] = (Thread){id, g_array_index(session->threads, TtThread, id).process, TT_NO_ID,
                               .began = G_MAXINT64};
    threads[count] = (Thread){TT_NO_ID, TT_NO_ID, TT_NO_ID, .began = G_MAXINT64};
    for (guint i = 0; i < session->samples->len; i++) {
        const TtSample *sample = &g_array_index(session->samples, TtSample, i);
        Thread *thread = &threads[MIN(sample->thread, count)];
        thread->began = MIN(thread->began, sample->start);
        thread->running += (double)(sample->time - sample->waiting);
    }
    for (guint i = 0; i < session->slow_calls->len && !tt_timeline_exists(session); i++) {
        const TtSlowCall *call = &g_array_index(session->slow_calls, TtSlowCall, i);
        Thread *thread = &threads[MIN(call->thread, count)];
        thread->began = MIN(thread->began, call->start);
    }
    TtIds roots = tt_session_children(session, TT_NO_ID);
    for (guint i = 0; i < roots.count; i++) {
        Thread *thread = &threads[MIN(tt_session_node(session, roots.ids[i])->thread, count)];
        if (thread->root == TT_NO_ID ||
            weigh_root(session, roots.ids[i]) > weigh_root(session, thread->root))
            thread->root = roots.ids[i];
    }
    return threads;
}

static int compare_threads(gconstpointer a, gconstpointer b, gpointer session) {
    const Thread *left = a, *right = b;
    const gint64 keys[][2] = {{left->process_began, right->process_began},
                              {left->process, right->process},
                              {left->is_idle, right->is_idle},
                              {!is_main(session, left), !is_main(session, right)},
                              {left->began, right->began}};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static GArray *order_threads(const TtSession *session) {
    guint processes = session->processes->len;
    g_autofree Thread *all = survey_threads(session);
    g_autofree gint64 *began = g_new(gint64, processes + 1);
    for (guint i = 0; i <= processes; i++)
        began[i] = G_MAXINT64;
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(Thread));
    double most = 0;
    for (const Thread *thread = all; thread <= all + session->threads->len; thread++) {
        gint64 *first = &began[MIN(thread->process, processes)];
        *first = MIN(*first, thread->began);
        most = MAX(most, thread->running);
        if (thread->began != G_MAXINT64)
            g_array_append_vals(threads, thread, 1);
    }
    for (guint i = 0; i < threads->len; i++) {
        Thread *thread = &g_array_index(threads, Thread, i);
        thread->process_began = began[MIN(thread->process, processes)];
        thread->is_idle = thread->running < IDLE_SHARE * most && !is_main(session, thread);
    }
    g_array_sort_with_data(threads, compare_threads, (gpointer)session);
    return threads;
}

static void add_lane(TtLanes *lanes, TtLane lane) {
    g_array_append_val(lanes->lanes, lane);
}

// A process with one thread needs no lane of its own, and neither does the only one.
static void add_process(TtLanes *lanes, const Thread *threads, guint count, gboolean is_alone) {
    const TtSession *session = lanes->session;
    TtId process = threads->process;
    guint depth = 0, first = lanes->threads->len;
    if (count > 1 && !is_alone && process != TT_NO_ID)
        add_lane(lanes, (TtLane){TT_LANE_PROCESS, depth++, first, count, process,
                                 label_process(session, process)});
    for (guint i = 0; i < count; i++) {
        if (threads[i].is_idle && (i == 0 || !threads[i - 1].is_idle) && i + 1 < count) {
            guint64 idle = 0;
            for (guint k = i; k < count; k++)
                idle +=
                    threads[k].id == TT_NO_ID
                        ? 1
                        : MAX(g_array_index(session->threads, TtThread, threads[k].id).count, 1);
            g_autofree char *shown = tt_units_count((double)idle);
            add_lane(lanes,
                     (TtLane){TT_LANE_IDLE, depth++, first + i, count - i, process,
                              g_strdup_printf(ngettext("%s idle thread", "%s idle threads", idle),
                                              shown)});
        }
        add_lane(lanes, (TtLane){TT_LANE_THREAD, depth, first + i, 1, process,
                                 label_thread(session, &threads[i], count == 1 && !is_alone)});
        g_array_append_val(lanes->threads, threads[i].id);
    }
}

static void clear_lane(gpointer lane) {
    g_free(((TtLane *)lane)->label);
}

TtLanes *tt_lanes_new(const TtSession *session) {
    TtLanes *lanes = g_new(TtLanes, 1);
    *lanes = (TtLanes){tt_session_ref(tt_session_origin(session)),
                       g_array_new(FALSE, FALSE, sizeof(TtLane)),
                       g_array_new(FALSE, FALSE, sizeof(TtId))};
    g_array_set_clear_func(lanes->lanes, clear_lane);
    g_autoptr(GArray) ordered = order_threads(lanes->session);
    const Thread *threads = (const Thread *)ordered->data;
    for (guint first = 0, end = 0; first < ordered->len; first = end) {
        while (end < ordered->len && threads[end].process == threads[first].process)
            end++;
        add_process(lanes, threads + first, end - first, end - first == ordered->len);
    }
    return lanes;
}

void tt_lanes_free(TtLanes *lanes) {
    tt_session_unref(lanes->session);
    g_array_unref(lanes->lanes);
    g_array_unref(lanes->threads);
    g_free(lanes);
}

// `changes` holds each column's difference from the one before, so a long sample costs no more
// than a short one.
static void step_at(TtActivity *changes, double place, double running, double waiting) {
    guint column = (guint)place;
    double part = place - column;
    changes[column].running += running * (1 - part);
    changes[column].waiting += waiting * (1 - part);
    changes[column + 1].running += running * part;
    changes[column + 1].waiting += waiting * part;
}

void tt_lanes_measure(const TtLanes *lanes, const TtLane *lane, TtInterval view,
                      const guint8 *nodes, TtActivity *columns, guint count) {
    g_autofree TtActivity *changes = g_new0(TtActivity, count + 3);
    double scale = count / (double)MAX(tt_interval_length(view), 1);
    double unit = tt_timeline_unit(lanes->session);
    TtIds threads = tt_lanes_threads(lanes, lane);
    for (guint t = 0; t < threads.count; t++) {
        TtSamples samples = tt_timeline_samples(lanes->session, threads.ids[t]);
        for (guint i = 0; i < samples.count && samples.rows[i].start < view.to; i++) {
            const TtSample *sample = &samples.rows[i];
            TtInterval seen = tt_interval_overlap(tt_sample_interval(sample), view);
            if (tt_interval_length(seen) <= 0 || (nodes && !nodes[sample->node]))
                continue;
            double waiting = (double)sample->waiting * unit / (double)sample->length;
            double running = (double)sample->time * unit / (double)sample->length - waiting;
            step_at(changes, (double)(seen.from - view.from) * scale, running, waiting);
            step_at(changes, (double)(seen.to - view.from) * scale, -running, -waiting);
        }
    }
    // What rounding leaves over is no activity.
    const double least = 1e-7;
    TtActivity sum = {0};
    for (guint i = 0; i < count; i++) {
        sum = (TtActivity){sum.running + changes[i].running, sum.waiting + changes[i].waiting};
        columns[i] = (TtActivity){sum.running > least ? sum.running : 0,
                                  sum.waiting > least ? sum.waiting : 0};
    }
}

guint8 *tt_lanes_mark_function(const TtSession *session, TtId function) {
    guint8 *marks = g_new0(guint8, (gsize)session->nodes->len + 1);
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        marks[id] = node->function == function || (node->parent != TT_NO_ID && marks[node->parent]);
    }
    return marks;
}

const TtSample *tt_lanes_find_sample(const TtLanes *lanes, const TtLane *lane, TtInterval around,
                                     double *share) {
    const TtSample *best = NULL;
    g_autofree double *times = g_new0(double, (gsize)lanes->session->nodes->len + 1);
    double all = 0;
    TtIds threads = tt_lanes_threads(lanes, lane);
    for (guint t = 0; t < threads.count; t++) {
        TtSamples samples = tt_timeline_samples(lanes->session, threads.ids[t]);
        for (guint i = 0; i < samples.count && samples.rows[i].start < around.to; i++) {
            const TtSample *sample = &samples.rows[i];
            gint64 length =
                tt_interval_length(tt_interval_overlap(tt_sample_interval(sample), around));
            if (length <= 0)
                continue;
            double time = (double)sample->time * (double)length / (double)sample->length;
            all += time;
            times[sample->node] += time;
            best = !best || times[sample->node] > times[best->node] ? sample : best;
        }
    }
    *share = best && all > 0 ? times[best->node] / all : 0;
    return best;
}
