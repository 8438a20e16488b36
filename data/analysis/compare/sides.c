// Tells the two sides of a comparison apart by when they ran and what was built.
#include "data/analysis/compare/compare.h"

#include <glib/gi18n.h>

// The first module with a build id that the other side has by name but in another build; or else
// the first program with one. NULL if there is none.
static const TtModule *telling_module(const TtSession *session, const TtSession *other,
                                      gboolean *is_same) {
    const TtModule *program = NULL;
    *is_same = FALSE;
    for (TtId id = 0; id < session->modules->len; id++) {
        const TtModule *module = tt_session_module(session, id);
        const char *name = tt_session_module_name(session, id);
        gboolean has_name = FALSE, has_build = FALSE;
        for (TtId i = 0; module->build_id && i < other->modules->len; i++) {
            const char *build = tt_session_module(other, i)->build_id;
            has_build |= g_strcmp0(build, module->build_id) == 0;
            has_name |= build && g_str_equal(name, tt_session_module_name(other, i));
        }
        if (has_name && !has_build) {
            *is_same = FALSE;
            return module;
        }
        if (!program && module->build_id && !strstr(name, ".so") && *name != '[') {
            program = module;
            *is_same = has_build;
        }
    }
    return program;
}

static char *time_text(gint64 started, gint64 other) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(started / G_USEC_PER_SEC);
    g_autoptr(GDateTime) then = g_date_time_new_from_unix_local(other / G_USEC_PER_SEC);
    if (started <= 0 || !time)
        return NULL;
    gboolean same_day = then && g_date_time_get_year(time) == g_date_time_get_year(then) &&
                        g_date_time_get_day_of_year(time) == g_date_time_get_day_of_year(then);
    return g_date_time_format(time, same_day ? "%T" : "%F %R");
}

char *tt_comparison_side_text(const TtComparison *comparison, TtSide side) {
    enum { DIGITS = 7 };
    const TtSession *session = comparison->sessions[side], *other = comparison->sessions[!side];
    g_autofree char *time = time_text(session->info.started, other->info.started);
    gboolean is_same;
    const TtModule *module = telling_module(session, other, &is_same);
    if (!module)
        return g_steal_pointer(&time);
    g_autofree char *digits =
        g_utf8_make_valid(module->build_id, (gssize)strnlen(module->build_id, DIGITS));
    g_autofree char *build = is_same && side == TT_AFTER ? g_strdup(_("same build"))
                                                         : g_strdup_printf(_("build %s"), digits);
    return time ? g_strdup_printf("%s, %s", time, build) : g_steal_pointer(&build);
}
