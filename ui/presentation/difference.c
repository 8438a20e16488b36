#include "ui/presentation/difference.h"

#include "data/presentation/units.h"
#include "data/presentation/wording.h"
#include "ui/presentation/describe.h"

#include <glib/gi18n.h>

double tt_difference_heat(const TtChange *change, double full) {
    if (!tt_change_is_notable(change) || !(full > 0))
        return 0;
    return fmax(-1, fmin((change->after - change->before) / full, 1));
}

char *tt_difference_brief(const TtChange *change) {
    if (change->verdict == TT_VERDICT_SAME)
        return g_strdup("±0");
    // A time that samples hit on one side only may be there on both.
    if (change->verdict == TT_VERDICT_NOISE && (change->before == 0 || change->after == 0))
        return g_strdup("");
    if (change->before == 0 && change->after > 0)
        return g_strdup(_("new"));
    if (change->after == 0 && change->before > 0)
        return g_strdup(_("gone"));
    if (change->before > 0 && change->after >= 10 * change->before) {
        g_autofree char *factor = tt_units_count(round(change->after / change->before));
        return g_strconcat("×", factor, NULL);
    }
    return tt_change_percent(change);
}

char *tt_difference_label(const TtChange *change) {
    g_autofree char *brief = tt_difference_brief(change);
    return change->verdict == TT_VERDICT_NOISE ? g_strconcat("(", *brief ? brief : "±", ")", NULL)
                                               : g_steal_pointer(&brief);
}

char *tt_difference_text(const TtChange *change, const TtComparison *times) {
    g_autofree char *before = times ? tt_comparison_time_text(times, TT_BEFORE, change->before)
                                    : tt_units_count(change->before);
    g_autofree char *after = times ? tt_comparison_time_text(times, TT_AFTER, change->after)
                                   : tt_units_count(change->after);
    if (change->verdict == TT_VERDICT_SAME || change->verdict == TT_VERDICT_UNKNOWN)
        return g_strdup_printf("%s → %s", before, after);
    g_autofree char *brief = tt_difference_brief(change);
    return g_strdup_printf("%s → %s (%s%s%s)", before, after, brief, *brief ? ", " : "",
                           tt_verdict_label(change->verdict));
}

TtSide tt_difference_side(const TtComparison *comparison, TtId row) {
    return tt_comparison_row(comparison, row)->ids[TT_AFTER] == TT_NO_ID ? TT_BEFORE : TT_AFTER;
}

char *tt_difference_describe(const TtComparison *comparison, TtId row) {
    const TtDifference *difference = tt_comparison_row(comparison, row);
    TtSide side = tt_difference_side(comparison, row);
    GString *text = tt_describe_heading(comparison->sessions[side], difference->ids[side]);
    tt_describe_add(text, _("Calls"), tt_difference_text(&difference->calls, NULL));
    tt_describe_add(text, tt_wording(comparison->sessions[side], _("Tree time")),
                    tt_difference_text(&difference->tree, comparison));
    tt_describe_add(text, tt_wording(comparison->sessions[side], _("Func time")),
                    tt_difference_text(&difference->func, comparison));
    if (difference->waiting_tree.before > 0 || difference->waiting_tree.after > 0)
        tt_describe_add(text, _("Waiting"),
                        tt_difference_text(&difference->waiting_tree, comparison));
    return g_string_free(text, FALSE);
}
