#include "ui/views/source/source-lines.h"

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
        gboolean timed = FALSE;
        for (; i < self->sites->len && site_of(session, self->sites, i)->line == line.line; i++) {
            line.calls = tt_figure_add(line.calls, site_of(session, self->sites, i)->calls);
            line.time = tt_figure_add(line.time, site_of(session, self->sites, i)->time);
            timed |= shown_time(session, site_of(session, self->sites, i)) != TT_UNKNOWN;
            line.count++;
        }
        // Under recursion one call of a line can lie within another.
        line.time = timed ? MIN(line.time, session->total) : TT_UNKNOWN;
        g_array_append_val(self->lines, line);
    }
}

// The part of a function's time that lies within calls from the other instances of its template.
static gint64 nested_time(const TtSession *session, TtId function) {
    TtIds callers = tt_session_callers(session, function);
    gint64 time = 0;
    for (guint i = 0; i < callers.count; i++) {
        const TtEdge *edge = tt_session_edge(session, callers.ids[i]);
        if (edge->time > 0 && is_other_instance(session, edge->caller, function))
            time = tt_figure_add(time, edge->time);
    }
    return time;
}

// Where instances call each other through a third function, their common time counts twice.
static void sum_functions(const TtSourceLines *self, TtSourceLine *line) {
    const TtSession *session = self->session;
    gint64 longest = TT_UNKNOWN;
    for (guint i = 0; i < line->function_count; i++) {
        TtId id = function_of(self, line->first_function + i);
        gint64 tree = shown_tree(session, id);
        line->calls = tt_figure_add(line->calls, tt_session_function(session, id)->calls);
        if (tree > 0)
            line->time = tt_figure_add(line->time, MAX(tree - nested_time(session, id), 0));
        longest = MAX(longest, tree);
    }
    line->time = longest == TT_UNKNOWN ? TT_UNKNOWN : MAX(MIN(line->time, session->total), longest);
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
    for (guint i = 0; i < self->functions->len;) {
        TtId first = function_of(self, i);
        TtSourceLine line = {.line = tt_session_function(session, first)->line,
                             .first_function = i};
        for (; i < self->functions->len && share_definition(session, first, function_of(self, i));
             i++)
            line.function_count++;
        sum_functions(self, &line);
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

TtSourceLines *tt_source_lines_new(const TtSession *session, const char *file, TtId selected) {
    TtSourceLines *self = g_new(TtSourceLines, 1);
    *self = (TtSourceLines){
        tt_session_ref(session), g_array_new(FALSE, FALSE, sizeof(TtSourceLine)),
        g_array_new(FALSE, FALSE, sizeof(TtId)), g_array_new(FALSE, FALSE, sizeof(TtId))};
    add_sites(self, file, selected);
    add_definitions(self, file, selected);
    g_array_sort(self->lines, by_line);
    join_lines(self->lines);
    return self;
}

void tt_source_lines_free(TtSourceLines *lines) {
    tt_session_unref(lines->session);
    g_array_unref(lines->lines);
    g_array_unref(lines->sites);
    g_array_unref(lines->functions);
    g_free(lines);
}

const TtSourceLine *tt_source_lines_find(const TtSourceLines *lines, guint line) {
    guint index;
    if (!g_array_binary_search(lines->lines, &(TtSourceLine){.line = line}, by_line, &index))
        return NULL;
    return &g_array_index(lines->lines, TtSourceLine, index);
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
    return g_string_free(text, FALSE);
}
