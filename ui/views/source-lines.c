#include "ui/views/source-lines.h"

#include "data/units.h"
#include "ui/describe.h"

enum { MOST_DESCRIBED = 12 };

static const TtSite *site_of(const TtSession *session, const GArray *sites, guint index) {
    return &g_array_index(session->sites, TtSite, g_array_index(sites, TtId, index));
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

static int by_line(gconstpointer first, gconstpointer second) {
    const TtSourceLine *a = first, *b = second;
    return (a->line > b->line) - (a->line < b->line);
}

static void add_sites(TtSourceLines *self, const char *file) {
    const TtSession *session = self->session;
    for (TtId id = 0; id < session->sites->len; id++) {
        const TtSite *site = &g_array_index(session->sites, TtSite, id);
        if (site->line && g_strcmp0(site->file, file) == 0)
            g_array_append_val(self->sites, id);
    }
    g_array_sort_with_data(self->sites, by_line_and_time, session->sites);
    for (guint i = 0; i < self->sites->len;) {
        TtSourceLine line = {site_of(session, self->sites, i)->line, TT_NO_ID, i, 0, 0, 0};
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

static void add_definitions(TtSourceLines *self, const char *file) {
    const TtSession *session = self->session;
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        TtSourceLine line = {function->line,
                             id,
                             0,
                             0,
                             function->calls,
                             tt_session_shown_time(session, id, function->tree)};
        if (function->line && g_strcmp0(function->file, file) == 0)
            g_array_append_val(self->lines, line);
    }
}

// A template's instances share a line, as may a short function and its calls.
static void join_lines(GArray *lines) {
    guint kept = 0;
    for (guint i = 0; i < lines->len; i++) {
        const TtSourceLine *next = &g_array_index(lines, TtSourceLine, i);
        TtSourceLine *last = kept ? &g_array_index(lines, TtSourceLine, kept - 1) : NULL;
        if (!last || last->line != next->line)
            g_array_index(lines, TtSourceLine, kept++) = *next;
        else if (last->function == TT_NO_ID || next->time > last->time)
            *last = (TtSourceLine){last->line,  next->function, last->first,
                                   last->count, next->calls,    next->time};
    }
    g_array_set_size(lines, kept);
}

TtSourceLines *tt_source_lines_new(const TtSession *session, const char *file) {
    TtSourceLines *self = g_new(TtSourceLines, 1);
    *self =
        (TtSourceLines){tt_session_ref(session), g_array_new(FALSE, FALSE, sizeof(TtSourceLine)),
                        g_array_new(FALSE, FALSE, sizeof(TtId))};
    add_sites(self, file);
    add_definitions(self, file);
    g_array_sort(self->lines, by_line);
    join_lines(self->lines);
    return self;
}

void tt_source_lines_free(TtSourceLines *lines) {
    tt_session_unref(lines->session);
    g_array_unref(lines->lines);
    g_array_unref(lines->sites);
    g_free(lines);
}

const TtSourceLine *tt_source_lines_find(const TtSourceLines *lines, guint line) {
    guint index;
    if (!g_array_binary_search(lines->lines, &(TtSourceLine){.line = line}, by_line, &index))
        return NULL;
    return &g_array_index(lines->lines, TtSourceLine, index);
}

char *tt_source_lines_describe(const TtSourceLines *lines, const TtSourceLine *line) {
    const TtSession *session = lines->session;
    g_autofree char *function =
        line->function != TT_NO_ID ? tt_describe_function(session, line->function) : NULL;
    GString *text = g_string_new(function);
    for (guint i = 0; i < MIN(line->count, MOST_DESCRIBED); i++) {
        const TtSite *site = site_of(session, lines->sites, line->first + i);
        g_autofree char *name = tt_describe_name(session, site->callee);
        g_autofree char *calls = tt_describe_calls(tt_figure_value(site->calls));
        g_autofree char *time = tt_describe_time(session, shown_time(session, site));
        g_string_append_printf(text, "%s→ %s · %s · %s", text->len ? "\n" : "", name, calls, time);
    }
    if (line->count > MOST_DESCRIBED)
        g_string_append(text, "\n…");
    return g_string_free(text, FALSE);
}
