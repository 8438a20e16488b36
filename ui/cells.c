#include "ui/cells.h"

#include "data/symbols/names.h"
#include "data/units.h"
#include "ui/describe.h"

void tt_cell_set_function(TtCell *cell, const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autofree char *place = tt_describe_origin(session, id);
    cell->text = tt_short_name(function->name);
    cell->marks = function->flags;
    cell->tooltip = g_strjoin("\n", function->name, place, NULL);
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
