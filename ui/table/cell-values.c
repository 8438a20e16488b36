#include "ui/table/cell-values.h"

#include "data/presentation/units.h"
#include "ui/presentation/describe.h"

void tt_cell_set_function(TtCell *cell, const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autofree char *place = tt_describe_origin(session, id);
    cell->text = tt_describe_name(session, id);
    cell->session = session;
    cell->function = id;
    cell->marks = function->flags;
    cell->tooltip = g_strjoin("\n", function->name, place, NULL);
}

void tt_cell_set_share(TtCell *cell, double share, char *percent) {
    cell->bar = share;
    cell->note = percent;
    cell->tooltip = g_strdup_printf("%s · %s", cell->text, cell->note);
}

static TtTone tone_of(const TtSession *session, gint64 time) {
    return time == TT_UNKNOWN || (time == 0 && session->info.times_sampled) ? TT_TONE_DIM
                                                                            : TT_TONE_PLAIN;
}

void tt_cell_set_time(TtCell *cell, const TtSession *session, gint64 time) {
    double share = tt_units_share(session, time);
    cell->text = tt_units_spent(session, tt_figure_value(time), 1);
    cell->tone = tone_of(session, time);
    if (!isnan(share))
        tt_cell_set_share(cell, share, tt_units_spent_share(session, time));
}

void tt_cell_set_waiting(TtCell *cell, const TtSession *session, gint64 waiting) {
    cell->text = tt_units_waiting(session, waiting);
    cell->tone = tone_of(session, waiting);
}

void tt_cell_set_count(TtCell *cell, gint64 count) {
    cell->text = tt_units_count(tt_figure_value(count));
    cell->tone = count == TT_UNKNOWN ? TT_TONE_DIM : TT_TONE_PLAIN;
}
