#include "data/formats/common/export-notes.h"

#include "data/model/events.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

void tt_note_left_out(const TtSession *session, guint kept, const TtWriteOptions *options) {
    const struct {
        TtParts part;
        gboolean present;
        const char *name;
    } parts[] = {
        {TT_PART_CALLS, tt_session_has_counts(session), _("call counts")},
        {TT_PART_PATHS, session->nodes->len > 0, _("call paths")},
        {TT_PART_THREADS, session->threads->len > 1, _("the split by thread and process")},
        {TT_PART_SITES, session->sites->len > 0, _("call sites")},
        {TT_PART_DURATIONS, session->durations->len > 0, _("duration histograms")},
        {TT_PART_SLOW_CALLS, session->slow_calls->len > 0, _("the slowest calls")},
        {TT_PART_SPREADS, session->spreads->len > 0, _("the spread between runs")},
        {TT_PART_WARNINGS, session->warnings->len > 0, _("the profile’s warnings")},
    };
    g_autoptr(GString) list = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].present && !(kept & parts[i].part))
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", parts[i].name);
    if (list->len > 0)
        tt_write_note(options, _("Left out, since the format has no place for them: %s."),
                      list->str);
    if (tt_event_shows_waiting(session) && !(kept & TT_PART_WAITING))
        tt_write_note(options, session->info.event == TT_EVENT_RUNNING
                                   ? _("The times are running time. To include waiting, choose "
                                       "the event “elapsed”.")
                                   : _("The times include waiting. To leave it out, choose the "
                                       "event “running”."));
}

void tt_note_ticks(gint64 interval, const TtWriteOptions *options) {
    g_autofree char *time = tt_units_nanoseconds((double)interval);
    tt_write_note(options,
                  _("Each thread has one stack for every %s. For more detail, export a range of "
                    "time or fewer threads."),
                  time);
}

void tt_note_estimated_paths(const TtWriteOptions *options) {
    tt_write_note(options, _("The profile has no call paths, so they are estimated from its calls. "
                             "Each function’s own time is exact."));
}

void tt_note_unfit_times(const TtSession *session, const TtWriteOptions *options) {
    guint count = 0;
    for (TtId id = 0; id < session->functions->len; id++)
        count += tt_session_function(session, id)->func < 0;
    if (count > 0)
        tt_write_note(options,
                      ngettext("%u function has a negative or unknown time, which counts as 0.",
                               "%u functions have a negative or unknown time, which counts as 0.",
                               count),
                      count);
}
