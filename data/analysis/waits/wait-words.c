#include "data/analysis/waits/wait-words.h"

#include "data/demangle/short-names.h"
#include "data/presentation/units.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>

// Of the elapsed time, for a wait to be its summary; and of a wait, for a lack of holders to show.
#define NOTABLE_WAIT 0.1
#define NOTABLE_UNHELD 0.05

// Of the elapsed time, for the cost of measuring to be mentioned.
#define NOTABLE_OVERHEAD 0.05

static const struct {
    const char *name, *label;
    const char *doing, *doing_to; // The latter takes a target.
} kinds[TT_WAIT_KIND_COUNT] = {
    // Translators: the phrases in lower case end sentences such as "62% of the elapsed time went
    // to %s."
    [TT_WAIT_OTHER] = {"other", N_("Other"), N_("other waits"), NULL},
    [TT_WAIT_NONE] = {"running", N_("Running"), N_("running"), NULL},
    [TT_WAIT_LOCK] = {"lock", N_("Lock"), N_("waiting for a lock"),
                      N_("waiting for the lock “%s”")},
    [TT_WAIT_CONDITION] = {"condition", N_("Condition"), N_("waiting for a condition"),
                           N_("waiting for the condition “%s”")},
    [TT_WAIT_SLEEP] = {"sleep", N_("Sleep"), N_("sleeping"), NULL},
    [TT_WAIT_FILE] = {"file", N_("File"), N_("waiting for a file"),
                      N_("waiting for the file “%s”")},
    [TT_WAIT_PIPE] = {"pipe", N_("Pipe"), N_("waiting for a pipe"),
                      N_("waiting for the pipe “%s”")},
    [TT_WAIT_SOCKET] = {"socket", N_("Socket"), N_("waiting for a socket"),
                        N_("waiting for the socket “%s”")},
    [TT_WAIT_EVENT] = {"event", N_("Event"), N_("waiting for a signal or an event"),
                       N_("waiting for “%s”")},
    [TT_WAIT_CHILD] = {"child", N_("Child"), N_("waiting for a child process"),
                       N_("waiting for the child process “%s”")},
    [TT_WAIT_THREAD] = {"thread", N_("Thread"), N_("waiting for a thread to end"), NULL},
    [TT_WAIT_PAGE_FAULT] = {"page-fault", N_("Page fault"), N_("waiting for pages to be read in"),
                            NULL},
    [TT_WAIT_READY] = {"ready", N_("Ready"), N_("waiting for a processor"), NULL},
};

const char *tt_wait_kind_name(TtWaitKind kind) {
    return kinds[kind].name;
}

const char *tt_wait_kind_label(TtWaitKind kind) {
    return _(kinds[kind].label);
}

static char *doing_text(TtWaitKind kind, const char *target) {
    return target && kinds[kind].doing_to ? g_strdup_printf(_(kinds[kind].doing_to), target)
                                          : g_strdup(_(kinds[kind].doing));
}

char *tt_wait_row_target(const TtWaitRow *row) {
    if (row->kind == TT_WAIT_READY)
        return g_strdup(_("a processor"));
    return row->target && row->flags & TT_WAIT_SEVERAL
               ? g_strdup_printf(_("%s and others"), row->target)
               : g_strdup(row->target);
}

char *tt_wait_row_count(const TtWaitRow *row) {
    g_autofree char *count = isnan(row->count) ? NULL : tt_units_count(row->count);
    return count ? g_strconcat(row->estimated ? "≈" : "", count, NULL) : NULL;
}

static void append_frame(GString *text, const TtSession *session, TtId id, gboolean with_line) {
    const TtWaitFrame *frame = tt_wait_frame(session, id);
    g_autofree char *name = tt_short_name(tt_wait_frame_name(session, id));
    g_string_append_printf(text, "%s%s", text->len ? " ← " : "", name);
    if (!with_line || !frame->file || !frame->line)
        return;
    g_autofree char *file = g_filename_display_basename(frame->file);
    g_string_append_printf(text, " (%s:%u)", file, frame->line);
}

static char *path_text(const TtWaitList *list, TtWaitPlace place, guint callers,
                       gboolean with_line) {
    GString *text = g_string_new(NULL);
    if (place.call != TT_NO_ID)
        append_frame(text, list->session, place.call, FALSE);
    TtId at = place.caller;
    for (guint i = 0; at != TT_NO_ID && i < callers; at = tt_wait_list_caller(list, at)) {
        // In a stripped program, the few names tell more than the addresses between them.
        if (i > 0 && callers < G_MAXUINT && strstr(tt_wait_frame_name(list->session, at), "+0x"))
            continue;
        append_frame(text, list->session, at, i++ == 0 && with_line);
    }
    if (at != TT_NO_ID && callers > 1)
        g_string_append(text, " ← …");
    return g_string_free(text, text->len == 0);
}

char *tt_wait_place_text(const TtWaitList *list, TtWaitPlace place, guint callers) {
    return path_text(list, place, callers, TRUE);
}

char *tt_lock_holder_text(const TtWaitList *list, const TtLockHolder *holder, guint callers) {
    g_autofree char *doing = doing_text(holder->kind, holder->target);
    g_autofree char *path =
        path_text(list, holder->place, callers, holder->is_brief || holder->kind != TT_WAIT_NONE);
    if (holder->is_brief)
        return path ? g_strdup_printf(_("held briefly after %s"), path)
                    : g_strdup(_("held too briefly to see where"));
    // Translators: a phrase such as "running" or "waiting for a file", and a call path.
    return path ? g_strdup_printf(_("held while %s in %s"), doing, path)
                : g_strdup_printf(_("held while %s"), doing);
}

const char *tt_wait_row_unheld(const TtWaitRow *row, gint64 *time) {
    *time = row->time;
    for (guint i = 0; i < row->holders->len; i++)
        *time -= MIN(*time, g_array_index(row->holders, TtLockHolder, i).time);
    if (row->kind != TT_WAIT_LOCK || (double)*time < NOTABLE_UNHELD * (double)row->time)
        return NULL;
    if (!(row->flags & TT_WAIT_HAS_OWNER))
        return _("holder unknown: this sort of lock does not record it");
    return row->flags & TT_WAIT_READ_WRITE
               ? _("holder unknown: readers had the lock, and it does not record them")
               : _("no holder seen: the lock was changing hands, or is held outside the recording");
}

// One lock or file may be waited for in several places. Returns the weightiest row of the
// weightiest thing, or TT_NO_ID.
static guint find_weightiest(const TtWaitList *list, double *elapsed) {
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    g_autofree double *sums = g_new0(double, list->rows->len + 1);
    guint best = TT_NO_ID;
    for (guint i = 0; i < list->rows->len; i++) {
        const TtWaitRow *row = tt_wait_list_row(list, i);
        g_autofree char *key = g_strdup_printf("%u %s", row->kind, row->target ? row->target : "");
        guint first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, key)) - 1;
        // Locks without a name may be different ones.
        if (first == TT_NO_ID || (row->kind == TT_WAIT_LOCK && !row->target)) {
            first = i;
            g_hash_table_insert(firsts, g_steal_pointer(&key), GUINT_TO_POINTER(i + 1));
        }
        sums[first] += row->elapsed;
        best = best == TT_NO_ID || sums[first] > sums[best] ? first : best;
    }
    *elapsed = best == TT_NO_ID ? 0 : sums[best];
    return best;
}

static char *percent_text(double share) {
    return share < 0.005 ? g_strdup("<1%") : g_strdup_printf(_("%.0f%%"), 100 * MIN(share, 1));
}

// The run took longer than the program's own time by what it cost to measure.
static char *describe_rest(const TtWaitList *list) {
    const TtInfo *info = &list->session->info;
    if ((double)info->overhead < NOTABLE_OVERHEAD * list->elapsed)
        return g_strdup(_("No single wait held the work up for long."));
    g_autofree char *overhead = tt_units_time(info, (double)info->overhead);
    return g_strdup_printf(_("No single wait held the work up for long. Measuring took another %s, "
                             "which is left out."),
                           overhead);
}

gboolean tt_wait_summary_init(TtWaitSummary *summary, const TtWaitList *list) {
    *summary = (TtWaitSummary){.row = TT_NO_ID};
    if (!(list->elapsed > 0) || list->session->info.sampling.partial)
        return FALSE;
    double waited;
    guint best = find_weightiest(list, &waited);
    g_autofree char *running = percent_text(list->running / list->elapsed);
    if (best == TT_NO_ID || (waited < NOTABLE_WAIT * list->elapsed && waited < list->running)) {
        summary->share = list->running / list->elapsed;
        summary->text = g_strdup_printf(_("%s of the elapsed time went to running."), running);
        summary->detail = describe_rest(list);
        return TRUE;
    }
    const TtWaitRow *row = tt_wait_list_row(list, best);
    summary->row = best;
    summary->share = waited / list->elapsed;
    g_autofree char *percent = percent_text(summary->share);
    g_autofree char *doing = doing_text(row->kind, row->target);
    g_autofree char *place = tt_wait_place_text(list, row->place, 1);
    g_autofree char *holder = row->held_in == TT_NO_ID
                                  ? NULL
                                  : tt_short_name(tt_wait_frame_name(list->session, row->held_in));
    if (holder)
        summary->text = g_strdup_printf(_("%s of the elapsed time went to %s, held in %s."),
                                        percent, doing, holder);
    else if (row->is_idle)
        summary->text = g_strdup_printf(_("For %s of the elapsed time the program was idle, %s."),
                                        percent, doing);
    else
        summary->text = g_strdup_printf(_("%s of the elapsed time went to %s."), percent, doing);
    summary->detail =
        place ? g_strdup_printf(_("It waited most in %s. Running took %s."), place, running)
              : g_strdup_printf(_("Running took %s."), running);
    return TRUE;
}

void tt_wait_summary_clear(TtWaitSummary *summary) {
    g_clear_pointer(&summary->text, g_free);
    g_clear_pointer(&summary->detail, g_free);
}

const char *tt_wait_list_explain_emptiness(const TtWaitList *list) {
    const TtSession *session = list->session;
    if (!session->info.has_waiting)
        return _("This profile does not tell running from waiting. New recordings do.");
    return session->waiting > 0 && session->wait_spans->len == 0
               ? _("This profile does not say what was waited for, since no samples were taken.")
               : _("No thread was seen waiting.");
}
