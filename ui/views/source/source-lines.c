#include "ui/views/source/source-lines.h"

#include "data/analysis/callgraph/estimate.h"
#include "data/analysis/lines/line-times.h"
#include "data/model/locations.h"
#include "data/presentation/units.h"
#include "ui/presentation/describe.h"
#include "ui/presentation/elide.h"

#include <glib/gi18n.h>

enum { MOST_DESCRIBED = 12, LONGEST_NAME = 100 };

static const TtSite *site_of(const TtSession *session, const GArray *sites, guint index) {
    return &g_array_index(session->sites, TtSite, g_array_index(sites, TtId, index));
}

static TtId function_of(const TtSourceLines *self, guint index) {
    return g_array_index(self->functions, TtId, index);
}

static gboolean share_definition(const TtSession *session, TtId first, TtId second) {
    if (first == TT_NO_ID || second == TT_NO_ID)
        return FALSE;
    const TtFunction *a = tt_session_function(session, first);
    const TtFunction *b = tt_session_function(session, second);
    return a->line && a->line == b->line && g_strcmp0(a->file, b->file) == 0;
}

static gboolean is_other_instance(const TtSession *session, TtId function, TtId selected) {
    return function != selected && share_definition(session, function, selected);
}

static gint64 shown_tree(const TtSession *session, TtId function) {
    return tt_session_shown_time(session, function, tt_session_function(session, function)->tree);
}

static gint64 shown_time(const TtSession *session, const TtSite *site) {
    return tt_session_shown_time(session, site->callee, site->time);
}

static int by_line_and_time(gconstpointer first, gconstpointer second, gpointer sites) {
    const TtSite *a = &g_array_index((GArray *)sites, TtSite, *(const TtId *)first);
    const TtSite *b = &g_array_index((GArray *)sites, TtSite, *(const TtId *)second);
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->time < b->time) - (a->time > b->time);
}

static int by_line_and_tree(gconstpointer first, gconstpointer second, gpointer session) {
    const TtFunction *a = tt_session_function(session, *(const TtId *)first);
    const TtFunction *b = tt_session_function(session, *(const TtId *)second);
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->tree < b->tree) - (a->tree > b->tree);
}

static int by_line(gconstpointer first, gconstpointer second) {
    const TtSourceLine *a = first, *b = second;
    return (a->line > b->line) - (a->line < b->line);
}

static void add_sites(TtSourceLines *self, const char *file, TtId selected) {
    const TtSession *session = self->session;
    for (TtId id = 0; id < session->sites->len; id++) {
        const TtSite *site = &g_array_index(session->sites, TtSite, id);
        if (site->line && g_strcmp0(site->file, file) == 0 &&
            !is_other_instance(session, site->caller, selected))
            g_array_append_val(self->sites, id);
    }
    g_array_sort_with_data(self->sites, by_line_and_time, session->sites);
    for (guint i = 0; i < self->sites->len;) {
        TtSourceLine line = {.line = site_of(session, self->sites, i)->line, .first = i};
        gboolean timed = FALSE, called = FALSE;
        for (; i < self->sites->len && site_of(session, self->sites, i)->line == line.line; i++) {
            // An inlined function is not called.
            const TtSite *site = site_of(session, self->sites, i);
            if (!(tt_session_function(session, site->callee)->flags & TT_FUNCTION_INLINED)) {
                line.calls = tt_figure_add(line.calls, site->calls);
                called = TRUE;
            }
            line.time = tt_figure_add(line.time, site_of(session, self->sites, i)->time);
            timed |= shown_time(session, site_of(session, self->sites, i)) != TT_UNKNOWN;
            line.count++;
        }
        line.calls = called ? line.calls : TT_UNKNOWN;
        // Under recursion one call of a line can lie within another.
        line.time = timed ? MIN(line.time, session->total) : TT_UNKNOWN;
        g_array_append_val(self->lines, line);
    }
}

// The time within any of the functions, each moment once, however they call each other.
static gint64 time_within(const TtSession *paths, const guint8 *functions) {
    g_autofree guint8 *inside = g_new0(guint8, (gsize)paths->nodes->len + 1);
    gint64 time = 0;
    for (TtId id = 0; id < paths->nodes->len; id++) {
        const TtNode *node = tt_session_node(paths, id);
        inside[id] = functions[node->function] || inside[MIN(node->parent, paths->nodes->len)];
        time = tt_figure_add(time, inside[id] ? MAX(node->func, 0) : 0);
    }
    return time;
}

// `*paths` is made when it is first needed.
static void sum_functions(const TtSourceLines *self, TtSourceLine *line, TtSession **paths) {
    const TtSession *session = self->session;
    g_autofree guint8 *members =
        line->function_count > 1 ? g_new0(guint8, session->functions->len) : NULL;
    line->time = TT_UNKNOWN;
    for (guint i = 0; i < line->function_count; i++) {
        TtId id = function_of(self, line->first_function + i);
        line->calls = tt_figure_add(line->calls, tt_session_function(session, id)->calls);
        line->time = MAX(line->time, shown_tree(session, id));
        if (members)
            members[id] = TRUE;
    }
    if (!members || line->time == TT_UNKNOWN)
        return;
    if (!*paths)
        *paths = tt_estimate_paths(session, NULL, NULL);
    line->time = MAX(line->time, time_within(*paths, members));
}

static void add_definitions(TtSourceLines *self, const char *file, TtId selected) {
    const TtSession *session = self->session;
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        if (function->line && g_strcmp0(function->file, file) == 0 &&
            !is_other_instance(session, id, selected))
            g_array_append_val(self->functions, id);
    }
    g_array_sort_with_data(self->functions, by_line_and_tree, self->session);
    g_autoptr(TtSession) paths = NULL;
    for (guint i = 0; i < self->functions->len;) {
        TtId first = function_of(self, i);
        TtSourceLine line = {.line = tt_session_function(session, first)->line,
                             .first_function = i};
        for (; i < self->functions->len && share_definition(session, first, function_of(self, i));
             i++)
            line.function_count++;
        sum_functions(self, &line, &paths);
        g_array_append_val(self->lines, line);
    }
}

// A short function shares its line with its calls. The sort is stable, so the calls come first.
static void join_lines(GArray *lines) {
    guint kept = 0;
    for (guint i = 0; i < lines->len; i++) {
        TtSourceLine next = g_array_index(lines, TtSourceLine, i);
        if (kept && g_array_index(lines, TtSourceLine, kept - 1).line == next.line) {
            kept--;
            next.first = g_array_index(lines, TtSourceLine, kept).first;
            next.count = g_array_index(lines, TtSourceLine, kept).count;
        }
        g_array_index(lines, TtSourceLine, kept++) = next;
    }
    g_array_set_size(lines, kept);
}

static TtSourceLine *edit_line(GArray *lines, guint number) {
    guint index;
    return g_array_binary_search(lines, &(TtSourceLine){.line = number}, by_line, &index)
               ? &g_array_index(lines, TtSourceLine, index)
               : NULL;
}

// Samples count a line once in a stack, which the sum of its sites does not under recursion. Beside
// timers they locate only a part of the time, and the sites have the rest.
static void add_times(TtSourceLines *self, const char *file, TtId selected) {
    const TtSession *session = self->session;
    g_autofree guint8 *frames = g_new0(guint8, (gsize)session->frames->len + 1);
    for (TtId id = 0; id < session->frames->len; id++)
        frames[id] = !is_other_instance(
            session,
            tt_session_location(session, tt_session_frame(session, id)->location)->function,
            selected);
    g_autoptr(GArray) times = tt_line_times_new(session, frames, TT_BY_LINE);
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(TtSourceLine));
    gboolean is_timed = session->info.method && !session->info.times_sampled;
    for (guint i = 0; i < times->len; i++) {
        const TtLineTime *time = &g_array_index(times, TtLineTime, i);
        if (time->tree <= 0 || !g_str_equal(time->file, file))
            continue;
        TtSourceLine other = {time->line, .calls = TT_UNKNOWN};
        TtSourceLine *known = edit_line(self->lines, time->line), *line = known ? known : &other;
        line->func = time->func;
        line->tree = time->tree;
        if (!line->function_count)
            line->time = line->tree =
                MAX(time->tree, is_timed ? tt_figure_add(time->func, MAX(line->time, 0)) : 0);
        if (!known)
            g_array_append_val(others, other);
    }
    g_array_sort(g_array_append_vals(self->lines, others->data, others->len), by_line);
}

static int hottest_first(gconstpointer first, gconstpointer second, gpointer lines) {
    const TtSourceLine *a = edit_line(lines, *(const guint *)first);
    const TtSourceLine *b = edit_line(lines, *(const guint *)second);
    if (a->tree != b->tree)
        return a->tree < b->tree ? 1 : -1;
    return (a->func < b->func) - (a->func > b->func);
}

void tt_source_lines_rank(TtSourceLines *lines) {
    for (guint i = 0; i < lines->lines->len; i++)
        if (g_array_index(lines->lines, TtSourceLine, i).tree > 0)
            g_array_append_val(lines->hot, g_array_index(lines->lines, TtSourceLine, i).line);
    g_array_sort_with_data(lines->hot, hottest_first, lines->lines);
}

static void rank_selected(TtSourceLines *self, const char *file, TtId selected) {
    const TtSession *session = self->session;
    g_autofree guint8 *frames = g_new0(guint8, (gsize)session->frames->len + 1);
    for (TtId id = 0; id < session->frames->len; id++)
        frames[id] =
            tt_session_location(session, tt_session_frame(session, id)->location)->function ==
            selected;
    g_autoptr(GArray) times = tt_line_times_new(session, frames, TT_BY_LINE);
    for (guint i = 0; i < times->len; i++) {
        const TtLineTime *time = &g_array_index(times, TtLineTime, i);
        if (time->tree > 0 && g_str_equal(time->file, file) && edit_line(self->lines, time->line))
            g_array_append_val(self->hot, time->line);
    }
    g_array_sort_with_data(self->hot, hottest_first, self->lines);
}

TtSourceLines *tt_source_lines_new_empty(const TtSession *session) {
    TtSourceLines *self = g_new(TtSourceLines, 1);
    *self = (TtSourceLines){
        tt_session_ref(session), g_array_new(FALSE, FALSE, sizeof(TtSourceLine)),
        g_array_new(FALSE, FALSE, sizeof(TtId)), g_array_new(FALSE, FALSE, sizeof(TtId)),
        g_array_new(FALSE, FALSE, sizeof(guint))};
    return self;
}

TtSourceLines *tt_source_lines_new(const TtSession *session, const char *file, TtId selected) {
    TtSourceLines *self = tt_source_lines_new_empty(session);
    add_sites(self, file, selected);
    add_definitions(self, file, selected);
    g_array_sort(self->lines, by_line);
    join_lines(self->lines);
    add_times(self, file, selected);
    rank_selected(self, file, selected);
    return self;
}

void tt_source_lines_free(TtSourceLines *lines) {
    tt_session_unref(lines->session);
    g_array_unref(lines->lines);
    g_array_unref(lines->sites);
    g_array_unref(lines->functions);
    g_array_unref(lines->hot);
    g_free(lines);
}

const TtSourceLine *tt_source_lines_find(const TtSourceLines *lines, guint line) {
    return edit_line(lines->lines, line);
}

guint tt_source_lines_step(const TtSourceLines *lines, guint line, int step) {
    guint count = lines->hot->len, at = 0;
    while (at < count && g_array_index(lines->hot, guint, at) != line)
        at++;
    if (count == 0)
        return 0;
    return g_array_index(lines->hot, guint, at == count ? 0 : (at + count + step) % count);
}

// The time within each inlined call.
static gint64 *sum_inlined_calls(const TtSession *session) {
    g_autofree TtFrame *totals = tt_frames_new_totals(session);
    guint count = session->inlined_calls->len;
    gint64 *times = g_new0(gint64, (gsize)count + 1);
    for (TtId id = 0; id < session->frames->len; id++) {
        gint64 *time =
            &times[MIN(tt_session_location(session, totals[id].location)->inlined, count)];
        *time = tt_figure_add(*time, totals[id].func);
    }
    for (TtId id = count; id-- > 0;) {
        gint64 *outer = &times[MIN(tt_session_inlined_call(session, id)->outer, count)];
        *outer = tt_figure_add(*outer, times[id]);
    }
    return times;
}

gboolean tt_source_lines_follow(const TtSourceLines *lines, const char *file, guint line,
                                TtSourceTarget *target) {
    const TtSession *session = lines->session;
    const TtSourceLine *figures = tt_source_lines_find(lines, line);
    const TtSite *site =
        figures && figures->count ? site_of(session, lines->sites, figures->first) : NULL;
    gint64 most = site ? site->time : TT_UNKNOWN;
    *target = (TtSourceTarget){site ? site->callee : TT_NO_ID, NULL};
    g_autofree gint64 *times = sum_inlined_calls(session);
    for (TtId id = 0; id < session->inlined_calls->len; id++) {
        const TtInlinedCall *call = tt_session_inlined_call(session, id);
        if (call->call_line == line && call->file && g_strcmp0(call->call_file, file) == 0 &&
            times[id] > most) {
            most = times[id];
            target->body = call;
        }
    }
    return site || target->body;
}

// Frees `name`.
static void add_row(GString *text, const TtSession *session, const char *sign, char *name,
                    gint64 calls, gint64 time) {
    g_autofree char *calls_text = tt_describe_calls(tt_figure_value(calls));
    g_autofree char *time_text = tt_describe_time(session, time);
    g_string_append_printf(text, "%s%s%s · %s · %s", text->len ? "\n" : "", sign, name, calls_text,
                           time_text);
    g_free(name);
}

static void describe_sum(GString *text, const TtSourceLines *lines, const TtSourceLine *line) {
    const TtSession *session = lines->session;
    add_row(
        text, session, "",
        g_strdup_printf(ngettext("Sum of %u function", "Sum of %u functions", line->function_count),
                        line->function_count),
        line->calls, line->time);
    for (guint i = 0; i < MIN(line->function_count, MOST_DESCRIBED); i++) {
        TtId id = function_of(lines, line->first_function + i);
        add_row(text, session, "• ",
                tt_elide_text(tt_session_function(session, id)->name, LONGEST_NAME),
                tt_session_function(session, id)->calls, shown_tree(session, id));
    }
    if (line->function_count > MOST_DESCRIBED)
        g_string_append(text, "\n…");
}

char *tt_source_lines_describe(const TtSourceLines *lines, const TtSourceLine *line) {
    const TtSession *session = lines->session;
    g_autofree char *function =
        line->function_count == 1
            ? tt_describe_function(session, function_of(lines, line->first_function))
            : NULL;
    GString *text = g_string_new(function);
    if (line->function_count > 1)
        describe_sum(text, lines, line);
    for (guint i = 0; i < MIN(line->count, MOST_DESCRIBED); i++) {
        const TtSite *site = site_of(session, lines->sites, line->first + i);
        add_row(text, session, "→ ", tt_describe_name(session, site->callee), site->calls,
                shown_time(session, site));
    }
    if (line->count > MOST_DESCRIBED)
        g_string_append(text, "\n…");
    g_autofree char *func = line->tree > 0 ? tt_describe_time(session, line->func) : NULL;
    g_autofree char *tree = line->tree > 0 ? tt_describe_time(session, line->tree) : NULL;
    g_string_append(text, func && text->len ? "\n" : "");
    if (func)
        g_string_append_printf(text, _("Self %s · total %s"), func, tree);
    return g_string_free(text, FALSE);
}
