#include "ui/presentation/describe.h"

#include "data/demangle/short-names.h"
#include "data/model/events.h"
#include "data/model/search.h"
#include "data/presentation/columns.h"
#include "data/presentation/labels.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"
#include "ui/presentation/badges.h"

#include <glib/gi18n.h>

// Templates make names of many kilobytes, which no box or tooltip can hold.
enum { LONGEST_SHORT_NAME = 160, LONGEST_FULL_NAME = 500 };

static char *one_line(const char *text, glong longest) {
    g_autofree char *valid = g_strdelimit(g_utf8_make_valid(text, -1), "\n\r\t", ' ');
    glong length = g_utf8_strlen(valid, -1);
    if (length <= longest)
        return g_steal_pointer(&valid);
    g_autofree char *start = g_utf8_substring(valid, 0, longest / 2);
    return g_strconcat(start, "…", g_utf8_offset_to_pointer(valid, length - longest / 2), NULL);
}

char *tt_describe_name(const TtSession *session, TtId function) {
    g_autofree char *name =
        tt_labels_fit(tt_labels_of(session), function,
                      &(TtLabelSpace){TT_LABEL_BRIEF, .room = LONGEST_SHORT_NAME});
    return one_line(name ? name : "", LONGEST_SHORT_NAME);
}

static TtFound where_found(const TtSession *session, TtId id, const char *text) {
    const char *whole = tt_session_function(session, id)->name;
    g_autofree char *bare = strpbrk(whole, "<(") ? tt_bare_name(whole, NULL) : NULL;
    if (tt_search_text_matches(bare ? bare : whole, text))
        return TT_FOUND_IN_NAME;
    g_autofree char *shown = tt_describe_name(session, id);
    return tt_search_text_matches(shown, text) ? TT_FOUND_IN_ARGUMENTS : TT_FOUND_HIDDEN;
}

guint8 *tt_describe_search(const TtSession *session, const char *text, GCancellable *cancellable) {
    guint8 *found = tt_search_functions(session, text, cancellable, NULL);
    for (TtId id = 0;
         found && id < session->functions->len && !g_cancellable_is_cancelled(cancellable); id++) {
        if (found[id])
            found[id] = (guint8)where_found(session, id, text);
    }
    return found;
}

char *tt_describe_place(const char *file, guint line) {
    g_autofree char *base = g_filename_display_basename(file);
    return line ? g_strdup_printf("%s:%u", base, line) : g_steal_pointer(&base);
}

char *tt_describe_origin(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    if (function->file && function->compile_unit) {
        g_autofree char *place = tt_describe_place(function->file, function->line);
        g_autofree char *unit = g_filename_display_name(function->compile_unit);
        // Translators: a place in a header, and the source file that includes it.
        return g_strdup_printf(_("%s in %s"), place, unit);
    }
    if (function->file)
        return tt_describe_place(function->file, function->line);
    const char *module =
        function->module == TT_NO_ID ? NULL : tt_session_module_name(session, function->module);
    return module ? g_filename_display_name(module) : NULL;
}

GString *tt_describe_heading(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autofree char *name = tt_describe_name(session, id);
    g_autofree char *full = one_line(function->name, LONGEST_FULL_NAME);
    GString *text = g_string_new(name);
    if (!g_str_equal(name, full))
        g_string_append_printf(text, "\n%s", full);
    g_autofree char *place = tt_describe_origin(session, id);
    if (place)
        g_string_append_printf(text, "\n%s", place);
    return text;
}

void tt_describe_add(GString *text, const char *title, char *value) {
    g_string_append_c(text, '\n');
    // Translators: the name of a figure, then its value, as in "Calls: 12".
    g_string_append_printf(text, C_("figure", "%s: %s"), title, value);
    g_free(value);
}

char *tt_describe_function(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    GString *text = tt_describe_heading(session, id);
    tt_describe_add(text, _("Calls"), tt_units_calls(function->calls));
    tt_describe_add(text, tt_wording(session, _("Tree time")),
                    tt_describe_time(session, tt_session_shown_time(session, id, function->tree)));
    tt_describe_add(text, tt_wording(session, _("Func time")),
                    tt_describe_time(session, tt_session_shown_time(session, id, function->func)));
    char *error = tt_describe_error(session, id);
    if (error)
        tt_describe_add(text, _("Sampling error"), error);
    tt_describe_add_waiting(text, session, function->waiting_tree);
    for (const TtBadge *mark = NULL; (mark = tt_badges_next(function->flags, mark));)
        g_string_append_printf(text, "\n%s", _(mark->explanation));
    return g_string_free(text, FALSE);
}

char *tt_describe_time(const TtSession *session, gint64 time) {
    g_autofree char *amount = tt_units_spent(session, tt_figure_value(time), 1);
    double share = tt_units_share(session, time);
    if (isnan(share))
        return g_steal_pointer(&amount);
    g_autofree char *percent = tt_units_spent_share(session, time);
    return g_strdup_printf("%s (%s)", amount, percent);
}

void tt_describe_add_waiting(GString *text, const TtSession *session, gint64 waiting) {
    if (tt_event_shows_waiting(session))
        tt_describe_add(text, _("Waiting"), tt_units_waiting(session, waiting));
}

char *tt_describe_error(const TtSession *session, TtId id) {
    double error = tt_column_value(tt_columns_find("error", NULL), session, id);
    g_autofree char *percent = tt_units_percent(fmax(error, 0.001));
    return isnan(error) ? NULL : g_strconcat("±", percent, NULL);
}

char *tt_describe_calls(double calls) {
    if (isnan(calls))
        return g_strdup(_("calls not counted"));
    if (calls == 0)
        return g_strdup(_("already running"));
    g_autofree char *count = tt_units_count(calls);
    gulong plural = calls == rint(calls) ? (gulong)fmin(fabs(calls), 1e18) : 2;
    return g_strdup_printf(ngettext("%s call", "%s calls", plural), count);
}

char *tt_describe_breakable(const char *name) {
    GString *text = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        g_string_append(text, g_str_has_prefix(at, "+0x") ? "\u200b" : "");
        g_string_append_c(text, *at);
        gboolean after_word = at > name && g_ascii_isalnum(at[-1]);
        gboolean ends_hump = g_ascii_islower(*at) && g_ascii_isupper(at[1]);
        if (*at == '_'
                ? after_word && g_ascii_isalpha(at[1])
                : ends_hump || (strchr(".:", *at) && at[1] && !strchr(".:0123456789", at[1])))
            g_string_append(text, "\u200b");
    }
    return g_string_free(text, FALSE);
}
