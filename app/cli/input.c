#include "app/cli/input.h"

#include "app/cli/download.h"
#include "data/analysis/filter/apply.h"
#include "data/analysis/inlining/inlining.h"
#include "data/analysis/naming/naming.h"
#include "data/formats/merge-files.h"
#include "data/model/events.h"
#include "data/model/timeline.h"

#include <glib/gi18n.h>

#define NOT_GIVEN (-G_MAXDOUBLE)

void tt_input_options_clear(TtInputOptions *options) {
    g_free(options->symbols);
    g_free(options->event);
    g_free(options->group);
    g_free(options->from);
    g_free(options->to);
    for (gsize kind = 0; kind < G_N_ELEMENTS(options->patterns); kind++)
        g_strfreev(options->patterns[kind]);
}

void tt_input_options_add(TtInputOptions *options, const TtInvocation *invocation) {
    options->ticks_per_second = NOT_GIVEN;
    const GOptionEntry entries[] = {
        {"ticks-per-second", 0, 0, G_OPTION_ARG_DOUBLE, &options->ticks_per_second,
         N_("The frequency of a trace.log’s timer, such as 2.4e9"), N_("HZ")},
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME, &options->symbols,
         N_("A debug file for a recording, or the program of a gmon.out"), N_("FILE")},
        {"event", 0, 0, G_OPTION_ARG_FILENAME, &options->event,
         N_("The event to show: running, waiting, elapsed, allocations, allocated, peak, leaked, "
            "temporary, or one of an imported file"),
         N_("NAME")},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &options->from,
         N_("Leave out what happened before this moment of the run"), N_("SECONDS")},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &options->to,
         N_("Leave out what happened after this moment of the run"), N_("SECONDS")},
        G_OPTION_ENTRY_NULL,
    };
    tt_command_add_options(invocation, entries);
}

void tt_input_options_add_filter(TtInputOptions *options, const TtInvocation *invocation) {
    GStrv *patterns = options->patterns;
    const GOptionEntry entries[] = {
        {"thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &patterns[TT_FILTER_BY_THREAD],
         N_("Keep the threads with this id or name"), N_("THREAD")},
        {"process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &patterns[TT_FILTER_BY_PROCESS],
         N_("Keep the processes with this id or program name"), N_("PROCESS")},
        {"module", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &patterns[TT_FILTER_BY_MODULE],
         N_("Keep the functions of this program or library"), N_("MODULE")},
        {"focus", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &patterns[TT_FILTER_BY_FOCUS],
         N_("Keep a function and what it calls"), N_("FUNCTION")},
        {"fold", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &patterns[TT_FILTER_BY_FOLD],
         N_("Give a function’s time to its callers"), N_("FUNCTION")},
        {"fold-module", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &patterns[TT_FILTER_BY_FOLD_MODULE],
         N_("Give a library’s time to its callers"), N_("MODULE")},
        {"group", 0, 0, G_OPTION_ARG_FILENAME, &options->group,
         N_("Sum functions by module, file or namespace"), N_("KIND")},
        {"only-my-code", 0, 0, G_OPTION_ARG_NONE, &options->only_own,
         N_("Give the time of system and library code to your functions that called it"), NULL},
        {"inline", 0, 0, G_OPTION_ARG_NONE, &options->inlined,
         N_("Show every inlined function as a row of its own"), NULL},
        {"no-inline", 0, 0, G_OPTION_ARG_NONE, &options->not_inlined,
         N_("Leave inlined functions inside their hosts"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    tt_command_add_options(invocation, entries);
}

// A unit may follow the number, as it does in reports.
static gboolean parse_moment(const char *text, gint64 *moment, GError **error) {
    if (!text)
        return TRUE;
    char *end;
    double seconds = g_strtod(text, &end);
    const char *unit = end + strspn(end, " ");
    gboolean is_milli = g_str_equal(unit, "ms");
    if (end == text || !(seconds >= 0) || (*unit && !is_milli && !g_str_equal(unit, "s"))) {
        g_autofree char *shown = g_utf8_make_valid(text, -1);
        return tt_command_misuse(error,
                                 _("“%s” is no moment of a run. Give the seconds since the "
                                   "recording began, such as 1.5 or 250ms."),
                                 shown);
    }
    *moment = (gint64)MIN(seconds * (is_milli ? 1e6 : 1e9) + 0.5, (double)TT_TIMELINE_LIMIT);
    return TRUE;
}

static gboolean parse_range(const TtInputOptions *options, TtInterval *range, GError **error) {
    *range = TT_WHOLE_RUN;
    return parse_moment(options->from, &range->from, error) &&
           parse_moment(options->to, &range->to, error) &&
           (range->from < range->to ||
            tt_command_misuse(error, _("A range of time must end later than it begins.")));
}

static TtSession *complete_names(const TtInputOptions *options, const TtSession *session,
                                 GError **error) {
    if (!session->info.method)
        return tt_session_ref(session);
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    TtDownload *download = tt_download_new();
    TtSession *named = tt_naming_complete(session, &(TtModuleSearch){options->symbols, download},
                                          problems, options->compares ? NULL : error);
    if (!named && options->compares)
        named = tt_naming_complete(session, &(TtModuleSearch){NULL, download}, problems, error);
    g_clear_pointer(&download, tt_download_free);
    for (guint i = 0; i < problems->len; i++)
        tt_say("%s", (const char *)problems->pdata[i]);
    return named;
}

static gboolean needs_whole_run(const char *event) {
    return g_strcmp0(event, tt_event_info(TT_EVENT_PEAK)->name) == 0 ||
           g_strcmp0(event, tt_event_info(TT_EVENT_LEAKED)->name) == 0;
}

TtSession *tt_input_options_read(const TtInputOptions *options, char **paths, GError **error) {
    if (options->inlined && options->not_inlined) {
        tt_command_misuse(error, _("Give either --inline or --no-inline."));
        return NULL;
    }
    TtReadOptions reading = {.symbols = options->symbols, .event = options->event};
    if (options->ticks_per_second != NOT_GIVEN) {
        if (!(options->ticks_per_second >= 1 && options->ticks_per_second <= 1e15)) {
            tt_command_misuse(error, _("--ticks-per-second takes a frequency from 1 to 1e15."));
            return NULL;
        }
        reading.ticks_per_second = options->ticks_per_second;
    }
    TtInterval range;
    if (!parse_range(options, &range, error))
        return NULL;
    reading.range = options->from || options->to ? &range : NULL;
    g_autoptr(TtSession) whole = tt_merge_files((const char *const *)paths, &reading, error);
    if (!whole)
        return NULL;
    if (whole->info.heap.is_range && needs_whole_run(options->event)) {
        tt_command_misuse(error, _("The peak and the leaks are those of the whole run. For a range "
                                   "of time, use --event allocations, temporary or allocated."));
        return NULL;
    }
    if (reading.ticks_per_second > 0 && !g_str_equal(whole->info.unit, TT_UNIT_TICKS))
        tt_say(_("--ticks-per-second has no effect on a profile in “%s”."), whole->info.unit);
    return complete_names(options, whole, error);
}

static TtInlining choose_inlining(const TtInputOptions *options, gboolean ranks) {
    if (options->inlined || options->not_inlined)
        return options->inlined ? TT_INLINING_ALL : TT_INLINING_NONE;
    return ranks && !options->compares ? TT_INLINING_USUAL : TT_INLINING_AS_IS;
}

TtSession *tt_input_options_narrow(const TtInputOptions *options, const TtSession *whole,
                                   gboolean ranks, GError **error) {
    g_autoptr(TtFilter) filter = tt_filter_new();
    if (options->group && !tt_grouping_parse(options->group, &filter->grouping, error))
        return NULL;
    for (TtFilterKind kind = 0; kind < G_N_ELEMENTS(options->patterns); kind++)
        for (char **pattern = options->patterns[kind]; pattern && *pattern; pattern++)
            tt_filter_add(filter, kind, *pattern);
    filter->only_own = options->only_own;
    g_autoptr(TtSession) rows = tt_inlining_apply(whole, choose_inlining(options, ranks));
    g_autoptr(TtSession) filtered = tt_filter_apply(rows, filter, NULL, error);
    return filtered
               ? tt_event_select(filtered, tt_event_choose(&filtered->info, options->event, ranks))
               : NULL;
}

TtSession *tt_input_options_load(const TtInputOptions *options, char **paths, gboolean ranks,
                                 GError **error) {
    g_autoptr(TtSession) whole = tt_input_options_read(options, paths, error);
    return whole ? tt_input_options_narrow(options, whole, ranks, error) : NULL;
}

void tt_input_say_warnings(const TtSession *session) {
    for (guint i = 0; i < session->warnings->len; i++)
        tt_say(_("Warning: %s"), (const char *)session->warnings->pdata[i]);
}
