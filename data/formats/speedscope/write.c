// Writes speedscope's JSON: a "sampled" profile for each thread, with a weight for each stack.
#include "config.h"
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/stacks.h"
#include "data/formats/common/unique-names.h"
#include "data/formats/io/json.h"
#include "data/model/events.h"
#include "data/model/timeline.h"

#include <glib/gi18n.h>

enum { MOST_FRAMES = 32 << 20 };

static const char *unit_of(const TtSession *session) {
    if (g_str_equal(session->info.unit, TT_UNIT_NS))
        return "nanoseconds";
    return g_str_equal(session->info.unit, "bytes") ? "bytes" : "none";
}

static void put_frame(TtJson *json, const TtFunction *function) {
    tt_json_open(json, NULL, '{');
    tt_json_string(json, "name", function->name);
    if (function->file)
        tt_json_string(json, "file", function->file);
    if (function->line)
        tt_json_int(json, "line", function->line);
    tt_json_close(json, '}');
}

// The stacks to write: the samples in order, or else the sums of the call paths.
typedef struct {
    const TtSession *session;
    TtStacks *sums;
    guint next;        // Sample.
    GArray *functions; // Of the last one.
} Source;

// Whole stacks grow with the square of the depth, and only the sums can be cut.
static gboolean has_samples(const TtSession *session) {
    if (!tt_timeline_shows_event(session))
        return FALSE;
    g_autofree guint *depths = g_new0(guint, (gsize)session->nodes->len + 1);
    for (TtId id = 0; id < session->nodes->len; id++) {
        TtId parent = tt_session_node(session, id)->parent;
        depths[id] = parent == TT_NO_ID ? 1 : depths[parent] + 1;
    }
    guint64 frames = 0;
    for (guint i = 0; i < session->samples->len; i++)
        frames += depths[g_array_index(session->samples, TtSample, i).node];
    return frames <= MOST_FRAMES;
}

static gboolean next_stack(Source *source, TtStack *stack) {
    const TtSession *session = source->session;
    if (source->sums)
        return tt_stacks_next(source->sums, stack);
    while (source->next < session->samples->len) {
        const TtSample *sample = &g_array_index(session->samples, TtSample, source->next++);
        gint64 time =
            tt_event_info(session->info.event)
                ->figure((TtAmounts){.elapsed = sample->time, .waiting = sample->waiting});
        if (time == 0)
            continue;
        guint depth = 0;
        for (TtId at = sample->node; at != TT_NO_ID; at = tt_session_node(session, at)->parent)
            depth++;
        TtId *functions = (TtId *)g_array_set_size(source->functions, depth)->data;
        *stack = (TtStack){functions, depth, sample->thread, .time = time};
        for (TtId at = sample->node; at != TT_NO_ID; at = tt_session_node(session, at)->parent)
            functions[--depth] = tt_session_node(session, at)->function;
        return TRUE;
    }
    return FALSE;
}

// Writes `stack` and those after it in the same thread, and leaves the next thread's first in it.
static gboolean put_profile(TtJson *json, const TtSession *session, const char *title,
                            Source *source, TtStack *stack, gboolean *cut) {
    TtId thread = stack->thread;
    g_autofree char *name = thread == TT_NO_ID ? NULL : tt_label_thread(session, thread);
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(gint64));
    gboolean more = stack->depth > 0;
    gint64 total = 0;
    tt_json_open(json, NULL, '{');
    tt_json_string(json, "type", "sampled");
    tt_json_string(json, "name", name ? name : title);
    tt_json_string(json, "unit", unit_of(session));
    tt_json_open(json, "samples", '[');
    for (; more && stack->thread == thread; more = next_stack(source, stack)) {
        tt_json_open(json, NULL, '[');
        for (guint i = 0; i < stack->depth; i++)
            tt_json_int(json, NULL, MIN(stack->functions[i], session->functions->len));
        tt_json_close(json, ']');
        *cut |= stack->functions[stack->depth - 1] == TT_NO_ID;
        g_array_append_val(weights, stack->time);
        total = tt_figure_add(total, stack->time);
    }
    tt_json_close(json, ']');
    tt_json_open(json, "weights", '[');
    for (guint i = 0; i < weights->len; i++)
        tt_json_int(json, NULL, g_array_index(weights, gint64, i));
    tt_json_close(json, ']');
    tt_json_int(json, "startValue", 0);
    tt_json_int(json, "endValue", total);
    tt_json_close(json, '}');
    return more;
}

gboolean tt_speedscope_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                             GError **error) {
    g_autoptr(TtStacks) stacks = NULL;
    if (!has_samples(session) &&
        !(stacks = tt_stacks_new(session, TT_STACKS_BY_THREAD, options, error)))
        return FALSE;
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(TtId));
    Source source = {session, stacks, 0, functions};
    g_autofree char *given = tt_write_title(session, options);
    const char *title = *given ? given : "profile";
    TtJson json = {.out = out};
    tt_json_open(&json, NULL, '{');
    tt_json_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    tt_json_string(&json, "exporter", "ticktree@" TT_VERSION);
    tt_json_string(&json, "name", title);
    tt_json_open(&json, "profiles", '[');
    TtStack stack;
    gboolean cut = FALSE;
    if (!next_stack(&source, &stack))
        stack = (TtStack){.thread = TT_NO_ID}; // speedscope needs a profile, even an empty one.
    while (put_profile(&json, session, title, &source, &stack, &cut))
        continue;
    tt_json_close(&json, ']');
    tt_json_open(&json, "shared", '{');
    tt_json_open(&json, "frames", '[');
    for (TtId id = 0; id < session->functions->len; id++)
        put_frame(&json, tt_session_function(session, id));
    if (cut)
        put_frame(&json, &(TtFunction){.name = TT_STACKS_DEEPER});
    tt_json_close(&json, ']');
    tt_json_close(&json, '}');
    tt_json_close(&json, '}');
    tt_note_left_out(session, TT_PART_PATHS | TT_PART_THREADS, options);
    if (stacks)
        tt_write_note(options,
                      _("Stacks are summed over the run, so speedscope’s Time Order view is "
                        "not an order in time. Use its Left Heavy view."));
    if (g_str_equal(unit_of(session), "none"))
        tt_write_note(options, _("The format does not name its unit, which here is “%s”."),
                      session->info.unit);
    return TRUE;
}
