#include "ui/cells.h"

#include "data/symbols/names.h"
#include "data/trust.h"
#include "data/units.h"

#include <glib/gi18n.h>

char *tt_function_place(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    if (function->file) {
        g_autofree char *file = g_filename_display_basename(function->file);
        return function->line ? g_strdup_printf("%s:%u", file, function->line)
                              : g_steal_pointer(&file);
    }
    if (function->module == TT_NO_ID)
        return NULL;
    return g_filename_display_basename(
        g_array_index(session->modules, TtModule, function->module).path);
}

void tt_cell_set_function(TtCell *cell, const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autofree char *place = tt_function_place(session, id);
    GString *tooltip = g_string_new(function->name);
    if (place)
        g_string_append_printf(tooltip, "\n%s", place);
    g_autoptr(GString) signs = g_string_new(NULL);
    g_autoptr(GString) words = g_string_new(NULL);
    gsize count;
    const TtMark *marks = tt_trust_marks(&count);
    for (const TtMark *mark = marks; mark < marks + count; mark++) {
        if (!(function->flags & mark->flag))
            continue;
        g_string_append(signs, mark->sign);
        // Most frequent functions are estimated, and a tilde says so well enough.
        if (mark->flag == TT_FUNCTION_ESTIMATED)
            g_string_append(words, mark->sign);
        else
            g_string_append_printf(words, "%s(%s)", words->len ? " " : "", _(mark->label));
        g_string_append_printf(tooltip, "\n%s  %s", mark->sign, _(mark->explanation));
    }
    cell->text = tt_short_name(function->name);
    cell->note = words->len ? g_strdup(words->str) : NULL;
    cell->signs = signs->len ? g_strdup(signs->str) : NULL;
    cell->tooltip = g_string_free(tooltip, FALSE);
}

void tt_cell_set_share(TtCell *cell, double share) {
    cell->bar = share;
    cell->note = tt_units_percent(share);
    cell->tooltip = g_strdup_printf("%s · %s", cell->text, cell->note);
}

void tt_cell_set_time(TtCell *cell, const TtSession *session, gint64 time) {
    double share = tt_units_share(session, time);
    cell->text = tt_units_time(&session->info, tt_figure_value(time));
    cell->tone = time == TT_UNKNOWN ? TT_TONE_DIM : TT_TONE_PLAIN;
    if (!isnan(share))
        tt_cell_set_share(cell, share);
}

void tt_cell_set_count(TtCell *cell, gint64 count) {
    cell->text = tt_units_count(tt_figure_value(count));
    cell->tone = count == TT_UNKNOWN ? TT_TONE_DIM : TT_TONE_PLAIN;
}
