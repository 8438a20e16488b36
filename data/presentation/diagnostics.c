#include "data/presentation/diagnostics.h"

#include "data/model/events.h"
#include "data/model/sort.h"
#include "data/presentation/crashes.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

enum { MAX_MODULE_NOTES = 5 };

static const TtBadge badges[] = {
    {TT_FUNCTION_ESTIMATED, "~", N_("estimated"),
     N_("Its func time is estimated, as short calls to it or from it were counted but not timed.")},
    {TT_FUNCTION_TOO_SHORT, "<", N_("too short"),
     N_("A call is short beside the cost of measuring it, so its time is rough.")},
    {TT_FUNCTION_UNTIMED, "?", N_("not timed"),
     N_("Its calls were counted but cannot be timed, so their time goes to its callers.")},
    {TT_FUNCTION_LIBRARY, "@", N_("library"),
     N_("Only calls from counted code are counted. Its func time includes any callees that are not "
        "listed.")},
    {TT_FUNCTION_INLINED, "i", N_("inlined"),
     N_("The compiler put its body into its callers, so it has a time but no count of calls.")},
    {TT_FUNCTION_SUSPECT, "!", N_("suspect"),
     N_("The figures in the file contradict each other; they are shown as they are.")},
};

const TtBadge *tt_diagnostics_badges(gsize *count) {
    *count = G_N_ELEMENTS(badges);
    return badges;
}

G_GNUC_PRINTF(3, 4)
static void note(GArray *notes, TtDiagnosticLevel level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_array_append_vals(notes, &(TtDiagnostic){level, g_utf8_make_valid(text, -1), NULL}, 1);
}

// For the last note, if that is more than a fact.
static void advise(GArray *notes, const char *remedy) {
    TtDiagnostic *last = &g_array_index(notes, TtDiagnostic, notes->len - 1);
    if (last->level != TT_DIAGNOSTIC_FACT)
        last->remedy = remedy;
}

// The sampling error is greatest for a function that holds half of the samples.
static void describe_chance(GArray *notes, double samples) {
    double error = 0.98 / sqrt(samples + 4);
    note(notes, error > 0.05 ? TT_DIAGNOSTIC_CAVEAT : TT_DIAGNOSTIC_FACT,
         _("By chance alone, a percentage may be off by up to %.1f points."), 100 * error);
    advise(notes, _("Record a longer run, or several with --repeat."));
}

static void describe_samples(GArray *notes, const TtSession *session) {
    g_autofree char *count = tt_units_count((double)session->total);
    g_autofree char *rate = tt_units_frequency(session->info.ticks_per_second);
    if (session->info.ticks_per_second > 0)
        note(notes, TT_DIAGNOSTIC_FACT, _("The figures are samples, taken at %s: %s in all."), rate,
             count);
    else
        note(notes, TT_DIAGNOSTIC_FACT, _("The figures are samples: %s in all."), count);
    if (session->total > 0)
        describe_chance(notes, (double)session->total);
}

static void describe_sampled_times(GArray *notes, const TtSession *session) {
    const TtInfo *info = &session->info;
    g_autofree char *count = tt_units_count((double)info->sampling.count);
    gulong plural = (gulong)MIN(info->sampling.count, 1000);
    note(notes, TT_DIAGNOSTIC_FACT,
         g_strcmp0(info->sampling.source, "ptrace") == 0
             ? ngettext("Times come from %s sample of whole stacks, taken through ptrace.",
                        "Times come from %s samples of whole stacks, taken through ptrace.", plural)
             : ngettext("Times come from %s sample of whole stacks, taken through perf events.",
                        "Times come from %s samples of whole stacks, taken through perf events.",
                        plural),
         count);
    double period = tt_event_period(info, info->event, session->total, session->waiting);
    if (period <= 0 || session->total <= 0)
        return;
    describe_chance(notes, (double)session->total / period);
    g_autofree char *bound = tt_units_spent(session, 0, 1);
    note(notes, TT_DIAGNOSTIC_FACT, _("A time that no sample hit is shown as a bound, such as %s."),
         bound);
}

static void describe_events(GArray *notes, const TtSession *session) {
    const TtInfo *info = &session->info;
    note(notes, TT_DIAGNOSTIC_FACT, "%s", _(tt_event_info(info->event)->summary));
    if (info->times_sampled)
        describe_sampled_times(notes, session);
    else
        note(notes, TT_DIAGNOSTIC_FACT,
             info->every_call
                 ? _("Times come from a timer on every call.")
                 : _("Times come from timers, since timing every call cost this run little."));
    if (info->times_sampled && session->counts->len > 0)
        note(notes, TT_DIAGNOSTIC_FACT,
             _("Calls are counted for each function, caller and call site. Counts for every whole "
               "path need --time-every-call."));
}

static void describe_unit(GArray *notes, const TtSession *session) {
    const TtInfo *info = &session->info;
    if (g_str_equal(info->unit, TT_UNIT_SAMPLES)) {
        describe_samples(notes, session);
    } else if (g_str_equal(info->unit, TT_UNIT_TICKS) && info->ticks_per_second > 0) {
        g_autofree char *rate = tt_units_frequency(info->ticks_per_second);
        note(notes, TT_DIAGNOSTIC_FACT, _("Times are converted from timer ticks at %s."), rate);
    } else if (g_str_equal(info->unit, TT_UNIT_TICKS)) {
        note(notes, TT_DIAGNOSTIC_CAVEAT,
             _("The timer’s frequency is unknown, so times are ticks and not seconds. The "
               "percentages hold."));
        advise(notes, _("For seconds, give --ticks-per-second."));
    } else if (!g_str_equal(info->unit, TT_UNIT_NS)) {
        note(notes, TT_DIAGNOSTIC_FACT, _("The figures count “%s”, as in the file."), info->unit);
    }
}

static void describe_clock(GArray *notes, const TtInfo *info) {
    g_autofree char *rate = tt_units_frequency(info->clock_frequency);
    if (g_strcmp0(info->clock, "tsc") == 0)
        note(notes, TT_DIAGNOSTIC_FACT,
             _("The clock was the cycle counter (%s), so waiting counts."), rate);
    else if (g_strcmp0(info->clock, "wall") == 0)
        note(notes, TT_DIAGNOSTIC_FACT, _("The clock was the wall clock, so waiting counts."));
    else if (g_strcmp0(info->clock, "cpu") == 0)
        note(notes, TT_DIAGNOSTIC_FACT,
             _("The clock was each thread’s CPU time, so waiting is left out."));
}

static void describe_waiting(GArray *notes, const TtSession *session) {
    gint64 cpu = 0;
    for (guint i = 0; i < session->threads->len; i++) {
        const TtThread *thread = &g_array_index(session->threads, TtThread, i);
        cpu = tt_figure_add(cpu, tt_figure_add(thread->user, thread->system));
    }
    // The kernel's account is too coarse to judge a very short run by.
    if (!g_str_equal(session->info.unit, TT_UNIT_NS) ||
        g_strcmp0(session->info.clock, "cpu") == 0 || cpu <= 0 || cpu > session->total / 2 ||
        session->total < 100000000)
        return;
    g_autofree char *time = tt_units_nanoseconds((double)cpu);
    note(notes, TT_DIAGNOSTIC_CAVEAT,
         _("The threads used only %s of CPU time. For the rest they waited, or the machine was "
           "busy with other work; this profile does not tell that from running."),
         time);
    advise(notes, _("Record it again to see the two apart."));
}

static void describe_counts(GArray *notes, const TtSession *session) {
    const TtInfo *info = &session->info;
    if (session->functions->len == 0)
        note(notes, TT_DIAGNOSTIC_WARNING, _("No function was measured."));
    else if (!tt_session_has_counts(session))
        note(notes, TT_DIAGNOSTIC_FACT, _("Calls were not counted."));
    else if (info->method && info->lost <= 0)
        note(notes, TT_DIAGNOSTIC_FACT,
             _("Counts are exact: while recording, no call of a counted function was missed."));
    if (info->lost > 0) {
        g_autofree char *lost = tt_units_count((double)info->lost);
        note(notes, TT_DIAGNOSTIC_WARNING, _("Calls or samples that could not be recorded: %s."),
             lost);
    }
    if (info->stack_repairs > 0) {
        g_autofree char *repairs = tt_units_count((double)info->stack_repairs);
        note(notes, TT_DIAGNOSTIC_FACT,
             ngettext("%s call ended without returning, as after a jump or an exception, and "
                      "keeps its time.",
                      "%s calls ended without returning, as after a jump or an exception, and "
                      "keep their time.",
                      (gulong)info->stack_repairs),
             repairs);
    }
}

static void describe_overhead(GArray *notes, const TtSession *session) {
    const TtInfo *info = &session->info;
    if (g_strcmp0(info->format, "trace-log") == 0)
        note(notes, TT_DIAGNOSTIC_FACT,
             _("Ticktree has removed no cost of measuring from the log’s times."));
    if (info->overhead <= 0 || info->times_sampled)
        return;
    double share = (double)info->overhead /
                   ((double)info->overhead + (double)tt_session_origin(session)->total);
    g_autofree char *removed = tt_units_time(info, (double)info->overhead);
    g_autofree char *percent = tt_units_percent(share);
    note(notes, share > 0.5 ? TT_DIAGNOSTIC_CAVEAT : TT_DIAGNOSTIC_FACT,
         _("Measuring cost %s (%s of the raw time), which was removed from the figures."), removed,
         percent);
    advise(notes, info->every_call ? _("Times from samples are truer: leave out --time-every-call.")
                                   : _("Record a longer run, whose times come from samples."));
}

static void describe_paths(GArray *notes, const TtSession *session) {
    if (session->info.path_cap > 0) {
        g_autofree char *cap = tt_units_count((double)session->info.path_cap);
        note(notes, TT_DIAGNOSTIC_CAVEAT,
             _("The cap of %s call paths was reached. Counts of functions and of their callers "
               "are exact, but the call tree lacks detail."),
             cap);
        advise(notes, _("Raise it with --max-paths."));
    }
    if (session->info.paths_estimated || (session->nodes->len == 0 && session->edges->len > 0))
        note(notes, TT_DIAGNOSTIC_CAVEAT,
             _("The profile holds no call paths, so the call tree and the flame graph are "
               "estimates."));
}

// How many functions have `flag`, and their share of the total as text.
static guint count_flagged(const TtSession *session, TtFunctionFlags flag, char **percent) {
    guint count = 0;
    gint64 time = 0;
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        if (function->flags & flag) {
            count++;
            time = tt_figure_add(time, function->func);
        }
    }
    g_free(*percent);
    *percent = tt_units_percent(tt_units_share(session, time));
    return count;
}

static void describe_marks(GArray *notes, const TtSession *session) {
    g_autofree char *percent = NULL;
    guint count = count_flagged(session, TT_FUNCTION_ESTIMATED, &percent);
    if (count)
        note(notes, TT_DIAGNOSTIC_FACT,
             ngettext("The time of %u function (%s of the total) is estimated; its count is exact.",
                      "The times of %u functions (%s of the total) are estimated; their counts "
                      "are exact.",
                      count),
             count, percent);
    count = count_flagged(session, TT_FUNCTION_TOO_SHORT, &percent);
    if (count)
        note(notes, TT_DIAGNOSTIC_CAVEAT,
             ngettext("%u function (%s of the total) is too short to time well.",
                      "%u functions (%s of the total) are too short to time well.", count),
             count, percent);
    count = count_flagged(session, TT_FUNCTION_SUSPECT, &percent);
    if (count)
        note(notes, TT_DIAGNOSTIC_CAVEAT,
             ngettext("%u function has figures that contradict each other.",
                      "%u functions have figures that contradict each other.", count),
             count);
}

static double module_time(TtId module, gconstpointer times) {
    return ((const double *)times)[module];
}

// The ids of the modules, those with the most time first.
static TtId *rank_modules(const TtSession *session) {
    g_autofree double *times = g_new0(double, session->modules->len + 1);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        if (function->module != TT_NO_ID && function->func != TT_UNKNOWN)
            times[function->module] += (double)function->func;
    }
    TtId *ids = tt_sort_new_ids(session->modules->len);
    tt_sort_by_value(ids, session->modules->len, module_time, times, TRUE);
    return ids;
}

// Each reason is given once, so that a row of system libraries does not crowd out a rarer one.
static void describe_coverage(GArray *notes, const TtSession *session) {
    g_autofree TtId *ids = rank_modules(session);
    const char *reasons[MAX_MODULE_NOTES + 1] = {0};
    guint given = 0, more = 0;
    for (guint i = 0; i < session->modules->len; i++) {
        const TtModule *module = tt_session_module(session, ids[i]);
        if (!module->note)
            continue;
        if (given == MAX_MODULE_NOTES || g_strv_contains(reasons, module->note)) {
            more++;
            continue;
        }
        reasons[given++] = module->note;
        note(notes, TT_DIAGNOSTIC_FACT,
             module->method ? _("“%s” was counted in part: %s") : _("“%s” was not counted: %s"),
             tt_session_module_name(session, ids[i]), module->note);
    }
    if (more)
        note(notes, TT_DIAGNOSTIC_FACT,
             ngettext("%u more module was not counted in full.",
                      "%u more modules were not counted in full.", more),
             more);
    if (session->skipped->len && session->info.times_sampled)
        note(notes, TT_DIAGNOSTIC_FACT,
             ngettext("%u function could not be counted; samples still give its time.",
                      "%u functions could not be counted; samples still give their time.",
                      session->skipped->len),
             session->skipped->len);
    else if (session->skipped->len)
        note(notes, TT_DIAGNOSTIC_CAVEAT,
             ngettext("%u function could not be counted; its time goes to its callers.",
                      "%u functions could not be counted; their time goes to their callers.",
                      session->skipped->len),
             session->skipped->len);
    if (session->skipped->len)
        advise(notes, _("See them with --show skipped."));
}

TtId tt_diagnostics_nameless_module(const TtSession *session, double *share) {
    const double notable = 0.05;
    guint count = session->modules->len;
    g_autofree gint64 *nameless = g_new0(gint64, (gsize)count + 1);
    TtId most = count;
    for (TtId id = 0; session->info.method && id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        if (function->func <= 0 || function->module == TT_NO_ID ||
            !tt_function_is_nameless(function))
            continue;
        nameless[function->module] = tt_figure_add(nameless[function->module], function->func);
        most = nameless[function->module] > nameless[most] ? function->module : most;
    }
    double part = (double)nameless[most] / (double)MAX(session->total, 1);
    if (share)
        *share = part;
    return part >= notable ? most : TT_NO_ID;
}

static void describe_names(GArray *notes, const TtSession *session) {
    double share;
    TtId module = tt_diagnostics_nameless_module(session, &share);
    if (module == TT_NO_ID)
        return;
    g_autofree char *percent = tt_units_percent(share);
    note(notes, TT_DIAGNOSTIC_CAVEAT,
         _("%s of the total is in functions of “%s” that have no names."), percent,
         tt_session_module_name(session, module));
    advise(notes, _("Install its debug package, set DEBUGINFOD_URLS, or give its debug file with "
                    "--symbols. There is no need to record again."));
}

static void describe_sums(GArray *notes, const TtSession *session) {
    if (session->info.runs > 1)
        note(notes, TT_DIAGNOSTIC_FACT,
             ngettext("The figures are the sum of %u run.", "The figures are the sum of %u runs.",
                      session->info.runs),
             session->info.runs);
    if (session->threads->len > 1)
        note(notes, TT_DIAGNOSTIC_FACT,
             _("The total is the sum over all threads, so it can exceed the elapsed time."));
}

static void clear_note(gpointer data) {
    g_free(((TtDiagnostic *)data)->text);
}

static int gravest_first(gconstpointer a, gconstpointer b) {
    return (int)((const TtDiagnostic *)b)->level - (int)((const TtDiagnostic *)a)->level;
}

GArray *tt_diagnostics_list(const TtSession *session) {
    GArray *notes = g_array_new(FALSE, FALSE, sizeof(TtDiagnostic));
    g_array_set_clear_func(notes, clear_note);
    g_autofree char *crash = tt_crash_text(session, tt_crash_find(session));
    if (crash)
        note(notes, TT_DIAGNOSTIC_WARNING, "%s", crash);
    for (guint i = 0; i < session->warnings->len; i++)
        note(notes, TT_DIAGNOSTIC_WARNING, "%s", (const char *)session->warnings->pdata[i]);
    describe_counts(notes, session);
    if (tt_session_shows_heap(session)) {
        note(notes, TT_DIAGNOSTIC_FACT, "%s", _(tt_event_info(session->info.event)->summary));
        describe_sums(notes, session);
        g_array_sort(notes, gravest_first);
        return notes;
    }
    describe_unit(notes, session);
    if (session->info.has_waiting) {
        describe_events(notes, session);
    } else {
        describe_clock(notes, &session->info);
        describe_waiting(notes, session);
    }
    describe_overhead(notes, session);
    describe_marks(notes, session);
    describe_paths(notes, session);
    describe_coverage(notes, session);
    describe_names(notes, session);
    describe_sums(notes, session);
    g_array_sort(notes, gravest_first);
    return notes;
}
