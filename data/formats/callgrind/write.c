// Writes the callgrind format, for KCachegrind and callgrind_annotate.
#include "config.h"
#include "data/analysis/callgraph/estimate.h"
#include "data/analysis/lines/line-times.h"
#include "data/formats/callgrind/callgrind.h"
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/unique-names.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>
#include <inttypes.h>

// Readers add up the calls to a function, so the 1 that an edge gets if only samples saw it is
// borrowed from the edge on which those calls were counted.
typedef struct {
    gint64 owed;
    const TtEdge *lender;
    gint64 merit;
} Loan;

typedef struct {
    const TtSession *session;
    FILE *out; // NULL while the loans are planned.
    const char **labels;
    const TtCosts *costs;
    GHashTable *objects, *files; // From a path to its number.
    guint8 *named;               // By function: its number has been defined.
    GArray *sites;               // The session's, by caller and callee.
    gint64 *uncounted; // By function: its calls from code that is not counted, until written.
    Loan *loans;       // By function.
    gboolean counted, guessed_count;
    const char *source; // The file of the next lines.
} Writer;

static void put_text(FILE *out, const char *text) {
    for (; *text; text++)
        putc_unlocked(*text == '\n' || *text == '\r' ? '_' : *text, out);
    putc_unlocked('\n', out);
}

// Always numbered, so that a name which starts like "(1)" stays a name.
static void put_name(FILE *out, const char *key, guint number, const char *definition) {
    fprintf(out, "%s=(%u)%s", key, number, definition ? " " : "");
    put_text(out, definition ? definition : "");
}

static void put_path(Writer *writer, const char *key, GHashTable *numbers, const char *path) {
    path = path && path[strspn(path, " \t")] ? path : "???";
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, path));
    gboolean fresh = number == 0;
    if (fresh) {
        number = g_hash_table_size(numbers) + 1;
        g_hash_table_insert(numbers, (gpointer)path, GUINT_TO_POINTER(number));
    }
    put_name(writer->out, key, number, fresh ? path : NULL);
}

// As the function whose costs follow, or as a callee of `caller`, whose place is the default.
static void put_function(Writer *writer, TtId id, const TtFunction *caller) {
    const TtFunction *function = tt_session_function(writer->session, id);
    if (!caller || caller->module != function->module)
        put_path(writer, caller ? "cob" : "ob", writer->objects,
                 tt_session_module_path(writer->session, function));
    if (!caller || g_strcmp0(writer->source, function->file) != 0)
        put_path(writer, caller ? "cfi" : "fl", writer->files, function->file);
    put_name(writer->out, caller ? "cfn" : "fn", id + 1,
             writer->named[id] ? NULL : writer->labels[id]);
    writer->named[id] = TRUE;
}

// Lines of another file than the function's own are those of inlined code.
static void put_source(Writer *writer, const TtFunction *function, const char *file) {
    if (writer->out && g_strcmp0(file, writer->source) != 0)
        put_path(writer, g_strcmp0(file, function->file) == 0 ? "fe" : "fi", writer->files, file);
    writer->source = file;
}

static int compare_functions(gconstpointer a, gconstpointer b) {
    TtId left = ((const TtLineTime *)a)->function, right = ((const TtLineTime *)b)->function;
    return (left > right) - (left < right);
}

// The function's first line takes what no line has. `*next` is its first row in `lines`.
static void put_lines(Writer *writer, TtId id, const GArray *lines, guint *next) {
    const TtFunction *function = tt_session_function(writer->session, id);
    gint64 left = MAX(function->func, 0);
    writer->source = function->file;
    for (; *next < lines->len && g_array_index(lines, TtLineTime, *next).function == id; ++*next) {
        const TtLineTime *line = &g_array_index(lines, TtLineTime, *next);
        gint64 time = MIN(line->func, left);
        if (time <= 0)
            continue;
        put_source(writer, function, line->file);
        fprintf(writer->out, "%u %" PRId64 "\n", line->line, time);
        left -= time;
    }
    put_source(writer, function, function->file);
    fprintf(writer->out, "%u %" PRId64 "\n", function->line, left);
}

// An edge that leads through other functions has the very calls that samples saw on theirs.
static void plan_loan(Writer *writer, const TtEdge *edge, gint64 calls) {
    Loan *loan = &writer->loans[edge->callee];
    gboolean is_indirect = writer->costs->indirect[edge - tt_session_edge(writer->session, 0)] > 0;
    gint64 merit = is_indirect && calls > 0 ? G_MAXINT64 : calls;
    loan->owed += calls <= 0;
    if (merit > loan->merit) {
        loan->lender = edge;
        loan->merit = merit;
    }
}

// After a count of 0, callgrind_annotate takes the cost for the caller's own.
static void put_call(Writer *writer, const TtEdge *edge, guint32 line, gint64 calls, gint64 time) {
    if (calls == 0 && time <= 0)
        return;
    if (calls == TT_UNKNOWN) {
        calls = writer->uncounted[edge->callee];
        writer->uncounted[edge->callee] = 0;
        writer->guessed_count = TRUE;
    }
    writer->guessed_count |= calls <= 0;
    if (!writer->out) {
        plan_loan(writer, edge, calls);
        return;
    }
    Loan *loan = &writer->loans[edge->callee];
    if (loan->lender == edge && calls > 0) {
        gint64 lent = MIN(loan->owed, calls - (time > 0));
        loan->owed -= lent;
        calls -= lent;
        if (calls == 0)
            return;
    }
    put_function(writer, edge->callee, tt_session_function(writer->session, edge->caller));
    fprintf(writer->out, "calls=%" PRId64 " %u\n%u %" PRId64 "\n", MAX(calls, 1),
            tt_session_function(writer->session, edge->callee)->line, line, MAX(time, 0));
}

static int compare_sites(gconstpointer a, gconstpointer b) {
    const TtSite *left = a, *right = b;
    if (left->caller != right->caller)
        return left->caller < right->caller ? -1 : 1;
    return (left->callee > right->callee) - (left->callee < right->callee);
}

static guint first_site(const Writer *writer, const TtSite *wanted) {
    guint low = 0, high = writer->sites->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (compare_sites(&g_array_index(writer->sites, TtSite, middle), wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Each call site takes its share of the edge, and the caller's first line takes what is left.
static void put_edge(Writer *writer, TtId id) {
    const TtEdge *edge = tt_session_edge(writer->session, id);
    const TtFunction *caller = tt_session_function(writer->session, edge->caller);
    gint64 calls = edge->calls, time = MAX(writer->costs->edge_times[id], 0);
    // Readers add up the calls of a function, and the sampled edges have this time already.
    time -= MIN(writer->costs->indirect[id], time);
    gboolean counted = calls != TT_UNKNOWN;
    TtSite wanted = {.caller = edge->caller, .callee = edge->callee};
    for (guint i = first_site(writer, &wanted); i < writer->sites->len; i++) {
        const TtSite *site = &g_array_index(writer->sites, TtSite, i);
        if (compare_sites(site, &wanted) != 0)
            break;
        if ((counted && (site->calls <= 0 || site->calls > calls)) || site->time < 0 ||
            (!site->file && caller->file))
            continue;
        put_source(writer, caller, site->file);
        gint64 share = counted && site->calls == calls ? time : MIN(site->time, time);
        put_call(writer, edge, site->line, counted ? site->calls : TT_UNKNOWN, share);
        calls = counted ? calls - site->calls : 0;
        time -= share;
    }
    put_source(writer, caller, caller->file);
    put_call(writer, edge, caller->line, calls, time);
}

// An event's name is a letter, then letters and digits.
static char *event_name(const char *unit) {
    GString *name = g_string_new(NULL);
    for (; *unit; unit++)
        if (name->len > 0 ? g_ascii_isalnum(*unit) : g_ascii_isalpha(*unit))
            g_string_append_c(name, *unit);
    return g_string_free(name->len > 0 ? name : g_string_append(name, "events"), FALSE);
}

static void put_header(Writer *writer, const char *title, gint64 total) {
    const TtInfo *info = &writer->session->info;
    fputs(TT_CALLGRIND_MARK "\nversion: 1\ncreator: ticktree-" TT_VERSION "\n", writer->out);
    if (*title) {
        fputs("cmd: ", writer->out);
        put_text(writer->out, title);
    }
    if (!writer->counted)
        fputs("desc: " TT_CALLGRIND_NO_COUNTS "\n", writer->out);
    if (writer->costs->estimated)
        fputs("desc: Costs of calls: estimated from counts\n", writer->out);
    if (info->ticks_per_second >= 1)
        fprintf(writer->out, "desc: " TT_CALLGRIND_FREQUENCY "%.0f\n", info->ticks_per_second);
    g_autofree char *event = event_name(info->unit);
    fprintf(writer->out, "positions: line\nevents: %s\nsummary: %" PRId64 "\n", event, total);
}

static void note_losses(const Writer *writer, const TtWriteOptions *options) {
    tt_note_left_out(writer->session, TT_PART_CALLS | TT_PART_SITES, options);
    tt_note_unfit_times(writer->session, options);
    if (writer->costs->estimated)
        tt_write_note(options, _("The profile has no time for each caller, so that is estimated "
                                 "from its calls."));
    if (writer->guessed_count)
        tt_write_note(options, _("The format needs a count for each call. Where the profile has "
                                 "none, it is written as 1, taken from the callee’s other callers, "
                                 "or as its calls from "
                                 "code that is not counted."));
}

static void put_functions(Writer *writer, GCancellable *cancellable) {
    const TtSession *session = writer->session;
    g_autoptr(GArray) lines =
        writer->out ? tt_line_times_new(session, NULL, TT_BY_FUNCTION_LINE) : NULL;
    guint next_line = 0;
    if (lines)
        g_array_sort(lines, compare_functions);
    memset(writer->uncounted, 0, session->functions->len * sizeof *writer->uncounted);
    for (guint i = 0; i < session->counts->len; i++) {
        const TtCount *count = &g_array_index(session->counts, TtCount, i);
        if (count->caller == TT_NO_ID)
            writer->uncounted[count->callee] =
                tt_figure_add(writer->uncounted[count->callee], count->calls);
    }
    for (TtId id = 0; id < session->functions->len && !g_cancellable_is_cancelled(cancellable);
         id++) {
        if (lines) {
            putc('\n', writer->out);
            put_function(writer, id, NULL);
            put_lines(writer, id, lines, &next_line);
        }
        TtIds callees = tt_session_callees(session, id);
        for (guint i = 0; i < callees.count; i++)
            put_edge(writer, callees.ids[i]);
    }
}

gboolean tt_callgrind_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                            GError **error) {
    g_autoptr(TtCosts) costs = tt_costs_new(session, options->cancellable, error);
    if (!costs)
        return FALSE;
    g_autoptr(TtUniqueNames) labels =
        tt_unique_names_new(session, TT_LABEL_NAMES, "\t\r\n", options);
    g_autoptr(GHashTable) objects = g_hash_table_new(tt_hash_text, g_str_equal);
    g_autoptr(GHashTable) files = g_hash_table_new(tt_hash_text, g_str_equal);
    g_autofree guint8 *named = g_new0(guint8, session->functions->len + 1);
    g_autoptr(GArray) sites = g_array_copy(session->sites);
    g_array_sort(sites, compare_sites);
    g_autofree gint64 *uncounted = g_new0(gint64, session->functions->len + 1);
    g_autofree Loan *loans = g_new0(Loan, session->functions->len + 1);
    Writer writer = {session,
                     NULL,
                     labels->of,
                     costs,
                     objects,
                     files,
                     named,
                     sites,
                     uncounted,
                     loans,
                     .counted = tt_session_has_counts(session)};
    put_functions(&writer, options->cancellable);
    writer.out = out;
    gint64 total = 0;
    for (TtId id = 0; id < session->functions->len; id++)
        total = tt_figure_add(total, MAX(tt_session_function(session, id)->func, 0));
    g_autofree char *title = tt_write_title(session, options);
    put_header(&writer, title, total);
    put_functions(&writer, options->cancellable);
    if (g_cancellable_set_error_if_cancelled(options->cancellable, error))
        return FALSE;
    fprintf(out, "\ntotals: %" PRId64 "\n", total);
    note_losses(&writer, options);
    return TRUE;
}
