#include "data/analysis/findings/findings.h"

#include "data/analysis/findings/heap-findings.h"
#include "data/analysis/findings/observations.h"
#include "data/analysis/waits/wait-words.h"
#include "data/model/events.h"
#include "data/presentation/labels.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

enum { LONGEST_NAME = 48 };

// Of the elapsed time, for a wait to be a finding.
#define NOTABLE_WAIT 0.2

// An observation, with the phrases that most sentences about one need.
typedef struct {
    const TtSession *session;
    const TtObservation *seen;
    char *function, *caller, *calls;
    char *share; // "45% of the running time"
} Words;

static char *share_text(const TtInfo *info, double share) {
    static const char *const times[] = {TT_UNIT_NS, TT_UNIT_TICKS, TT_UNIT_SAMPLES, NULL};
    g_autofree char *percent = tt_units_round_percent(share);
    if (info->has_waiting && info->event == TT_EVENT_RUNNING)
        return g_strdup_printf(_("%s of the running time"), percent);
    if (info->has_waiting && info->event == TT_EVENT_WAITING)
        return g_strdup_printf(_("%s of the waiting"), percent);
    return g_strdup_printf(
        g_strv_contains(times, info->unit) ? _("%s of the time") : _("%s of the total"), percent);
}

static gulong plural_of(gint64 count) {
    return (gulong)CLAMP(count, 0, 1000);
}

G_GNUC_PRINTF(2, 3)
static void add_sentence(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments), *before = *text;
    va_end(arguments);
    *text = before ? g_strjoin(" ", before, sentence, NULL) : g_steal_pointer(&sentence);
}

static char *time_per_call(const Words *words) {
    return tt_units_time(&words->session->info, words->seen->time / (double)words->seen->calls);
}

static void add_caller(const Words *words, TtFinding *finding) {
    g_autofree char *percent = tt_units_round_percent(words->seen->part);
    if (words->caller && words->seen->part >= 0.995)
        add_sentence(&finding->detail, _("It all comes from %s."), words->caller);
    else if (words->caller)
        add_sentence(&finding->detail, _("%s of it comes from %s."), percent, words->caller);
}

static void say_waiting(const Words *words, TtFinding *finding) {
    g_autofree char *percent = tt_units_round_percent(floor(100 * MIN(finding->share, 0.99)) / 100);
    g_autofree char *time = tt_units_nanoseconds(words->seen->time);
    add_sentence(&finding->text, _("The program waits for at least %s of the run."), percent);
    if (words->caller)
        add_sentence(&finding->detail, _("The longest wait is %s in %s, called by %s."), time,
                     words->function, words->caller);
    else
        add_sentence(&finding->detail, _("The longest wait is %s in %s."), time, words->function);
}

static void say_hot_function(const Words *words, TtFinding *finding) {
    add_sentence(&finding->text, _("%s itself takes %s."), words->function, words->share);
    gint64 calls = words->seen->calls;
    g_autofree char *time =
        calls > 1 ? time_per_call(words) : tt_units_time(&words->session->info, words->seen->time);
    if (calls > 1)
        add_sentence(&finding->detail,
                     ngettext("%s call of %s.", "%s calls of %s each.", plural_of(calls)),
                     words->calls, time);
    else
        add_sentence(&finding->detail,
                     calls == 1 ? _("That is %s, in one call.") : _("That is %s."), time);
    g_autofree char *file = finding->file ? g_filename_display_basename(finding->file) : NULL;
    g_autofree char *part = tt_units_round_percent(words->seen->line_part);
    if (file)
        add_sentence(&finding->detail, _("%s of it is on line %u of %s."), part, finding->line,
                     file);
    else if (calls != 1)
        add_caller(words, finding);
}

static void say_many_calls(const Words *words, TtFinding *finding) {
    gint64 calls = words->seen->calls;
    add_sentence(&finding->text,
                 // Translators: the last is a share, as in "45% of the running time".
                 ngettext("%s calls %s %s time, which takes %s.",
                          "%s calls %s %s times, which takes %s.", plural_of(calls)),
                 words->caller, words->function, words->calls, words->share);
    g_autofree char *each = time_per_call(words);
    gint64 rounds = tt_session_function(words->session, finding->caller)->calls;
    g_autofree char *ratio = tt_units_count(rint((double)calls / (double)rounds));
    if (rounds > words->session->info.runs)
        add_sentence(&finding->detail,
                     _("A call takes %s, and there are %s for each call of the caller."), each,
                     ratio);
    else
        add_sentence(&finding->detail, _("A call takes %s."), each);
    if (finding->file) {
        g_autofree char *file = g_filename_display_basename(finding->file);
        add_sentence(&finding->detail, _("All come from %s:%u."), file, finding->line);
    }
}

static void say_slow_calls(const Words *words, TtFinding *finding) {
    const TtSession *session = words->session;
    const TtDurations *durations = tt_session_durations(session, finding->function);
    gint64 calls = tt_session_function(session, finding->function)->calls;
    g_autofree char *all = tt_units_count((double)MAX(calls, durations->timed));
    g_autofree char *percent = tt_units_round_percent(words->seen->part);
    gulong plural = plural_of(words->seen->calls);
    add_sentence(&finding->text,
                 durations->timed < calls
                     ? ngettext("About %s of the %s calls of %s takes %s of its time.",
                                "About %s of the %s calls of %s take %s of its time.", plural)
                     : ngettext("%s of the %s calls of %s takes %s of its time.",
                                "%s of the %s calls of %s take %s of its time.", plural),
                 words->calls, all, words->function, percent);
    g_autofree char *median = tt_units_time(
        &session->info, (double)tt_session_percentile(session, finding->function, 0.5));
    g_autofree char *longest = tt_units_time(&session->info, (double)durations->max);
    add_sentence(&finding->detail, _("A typical call takes %s, and the slowest %s."), median,
                 longest);
}

static void say_service(const Words *words, TtFinding *finding) {
    add_sentence(&finding->text,
                 finding->kind == TT_FINDING_ALLOCATION
                     ? _("Allocating and freeing memory takes %s.")
                     : _("Throwing exceptions takes %s."),
                 words->share);
    if (words->seen->calls > 0 && finding->kind == TT_FINDING_ALLOCATION)
        add_sentence(&finding->detail,
                     ngettext("%s call was counted.", "%s calls were counted.",
                              plural_of(words->seen->calls)),
                     words->calls);
    add_caller(words, finding);
}

static void say_spread(const Words *words, TtFinding *finding) {
    guint count = words->seen->functions;
    g_autofree char *number = tt_units_count(count);
    add_sentence(&finding->text, "%s", _("No single function stands out."));
    add_sentence(&finding->detail, _("The largest, %s, takes %s."), words->function, words->share);
    add_sentence(&finding->detail,
                 ngettext("It takes %s function or more to make up half.",
                          "It takes %s functions or more to make up half.", count),
                 number);
}

static char *name_text(TtLabels *labels, TtId id) {
    return id == TT_NO_ID
               ? NULL
               : tt_labels_fit(labels, id, &(TtLabelSpace){TT_LABEL_BRIEF, .room = LONGEST_NAME});
}

static void clear_finding(gpointer data) {
    TtFinding *finding = data;
    g_free(finding->text);
    g_free(finding->detail);
}

static TtId most_waiting_function(const TtSession *session) {
    TtId most = 0;
    for (TtId id = 0; id < session->functions->len; id++)
        if (tt_session_function(session, id)->waiting_func >
            tt_session_function(session, most)->waiting_func)
            most = id;
    return most;
}

// A session that says what was waited for does better than the observation from its totals, which
// this replaces. A lack of processors is about the machine, so it comes after all else.
static void explain_waiting(const TtSession *session, GArray *findings) {
    if (session->wait_spans->len == 0 || session->functions->len == 0 ||
        session->info.event > TT_EVENT_WAITING)
        return;
    if (findings->len > 0 && g_array_index(findings, TtFinding, 0).kind == TT_FINDING_WAITING)
        g_array_remove_index(findings, 0);
    g_autoptr(TtWaitList) list = tt_wait_list_new(session);
    g_auto(TtWaitSummary) summary;
    if (!tt_wait_summary_init(&summary, list) || summary.row == TT_NO_ID ||
        summary.share < NOTABLE_WAIT)
        return;
    const TtWaitRow *row = tt_wait_list_row(list, summary.row);
    TtId function = tt_wait_list_function(list, row->place);
    TtFinding finding = {.kind = TT_FINDING_WAITING,
                         .text = g_steal_pointer(&summary.text),
                         .detail = g_steal_pointer(&summary.detail),
                         .share = summary.share,
                         .evidence = TT_EVIDENCE_WAITS,
                         .function =
                             function != TT_NO_ID ? function : most_waiting_function(session),
                         .caller = TT_NO_ID};
    guint place =
        row->kind == TT_WAIT_READY ? findings->len : summary.share * list->elapsed < list->running;
    g_array_insert_val(findings, MIN(place, findings->len), finding);
}

GArray *tt_findings_list(const TtSession *session, guint count) {
    static void (*const say[])(const Words *, TtFinding *) = {
        [TT_FINDING_WAITING] = say_waiting,       [TT_FINDING_HOT_FUNCTION] = say_hot_function,
        [TT_FINDING_MANY_CALLS] = say_many_calls, [TT_FINDING_SLOW_CALLS] = say_slow_calls,
        [TT_FINDING_ALLOCATION] = say_service,    [TT_FINDING_EXCEPTIONS] = say_service,
        [TT_FINDING_SPREAD] = say_spread,
    };
    g_autoptr(GArray) found = tt_session_shows_heap(session)
                                  ? g_array_new(FALSE, FALSE, sizeof(TtObservation))
                                  : tt_observe(session);
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (guint i = 0; i < found->len; i++) {
        const TtFinding *finding = &g_array_index(found, TtObservation, i).finding;
        g_array_append_val(named, finding->function);
        if (finding->caller != TT_NO_ID)
            g_array_append_val(named, finding->caller);
    }
    g_autoptr(TtLabels) labels = tt_labels_new(session, (TtIds){(TtId *)named->data, named->len});
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(TtFinding));
    g_array_set_clear_func(findings, clear_finding);
    for (guint i = 0; i < MIN(found->len, count); i++) {
        const TtObservation *seen = &g_array_index(found, TtObservation, i);
        TtFinding finding = seen->finding;
        g_autofree char *function = name_text(labels, finding.function);
        g_autofree char *caller = name_text(labels, finding.caller);
        g_autofree char *calls = tt_units_count(tt_figure_value(seen->calls));
        g_autofree char *share = share_text(&session->info, finding.share);
        say[finding.kind](&(Words){session, seen, function, caller, calls, share}, &finding);
        g_array_append_val(findings, finding);
    }
    explain_waiting(session, findings);
    g_array_set_size(findings, MIN(findings->len, count));
    if (count > 0)
        tt_heap_findings_add(session, findings);
    return findings;
}
