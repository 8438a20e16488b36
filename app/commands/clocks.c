// ticktree clocks: lists the clocks, as measured on this machine.

#include "collector/host/clocks.h"
#include "app/cli/command.h"
#include "app/cli/table.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

static void add_clock(TtTextTable *table, const TtClock *clock) {
    const char *obstacle = tt_clock_obstacle(clock);
    tt_text_table_cell(table, clock->name);
    tt_text_table_cell(table, obstacle ? _("no") : _("yes"));
    tt_text_table_take(
        table, obstacle ? NULL : g_strdup_printf("%.3f MHz", tt_clock_frequency(clock) / 1e6));
    tt_text_table_take(table, obstacle ? NULL : tt_units_nanoseconds(tt_clock_resolution(clock)));
    tt_text_table_take(table, obstacle ? NULL : tt_units_nanoseconds(tt_clock_cost(clock)));
    tt_text_table_cell(table, obstacle ? obstacle : _(clock->description));
}

int tt_command_clocks(const TtInvocation *invocation, GError **error) {
    g_auto(GStrv) operands = tt_command_parse(invocation, NULL, 0, 0, error);
    if (!operands)
        return TT_EXIT_ERROR;
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_texts(table, _("Clock"));
    tt_text_table_add_texts(table, _("Available"));
    tt_text_table_add_figures(table, _("Frequency"));
    tt_text_table_add_figures(table, _("Resolution"));
    tt_text_table_add_figures(table, _("Cost per read"));
    tt_text_table_add_texts(table, _("Description"));
    guint count;
    const TtClock *clocks = tt_clocks(&count);
    for (guint i = 0; i < count; i++)
        add_clock(table, &clocks[i]);
    tt_text_table_print(table, stdout);
    return 0;
}
