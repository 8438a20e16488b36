#include "app/report/annotation.h"

#include "app/cli/table.h"
#include "data/analysis/lines/line-times.h"
#include "data/analysis/lines/listing.h"
#include "data/demangle/short-names.h"
#include "data/model/locations.h"
#include "data/presentation/units.h"
#include "data/symbols/source-file.h"

#include <glib/gi18n.h>

enum { TAB_WIDTH = 4, LONGEST_LINE = 200 };

typedef struct {
    gint64 func, tree, calls;
} Figures;

// The figures of one source file.
typedef struct {
    const char *path;
    GTree *lines; // Figures, by number.
    gint64 func;
} File;

static TtTextTable *new_table(const char *place) {
    TtTextTable *table = tt_text_table_new();
    const char *titles[] = {_("Self"), "%", _("Total"), "%", _("Calls"), place};
    for (gsize i = 0; i < G_N_ELEMENTS(titles); i++)
        tt_text_table_add_figures(table, titles[i]);
    return table;
}

// The total is left blank where it would only repeat the self time.
static void add_figures(TtTextTable *table, const TtSession *session, Figures figures) {
    const gint64 times[] = {figures.func, figures.tree > figures.func ? figures.tree : 0};
    for (gsize i = 0; i < G_N_ELEMENTS(times); i++) {
        tt_text_table_take(table,
                           times[i] > 0 ? tt_units_time(&session->info, (double)times[i]) : NULL);
        tt_text_table_take(table, times[i] > 0 ? tt_units_percent(tt_units_share(session, times[i]))
                                               : NULL);
    }
    tt_text_table_take(table, figures.calls > 0 ? tt_units_count((double)figures.calls) : NULL);
}

static void add_gap(TtTextTable *table, const TtSession *session, guint texts) {
    add_figures(table, session, (Figures){0});
    tt_text_table_cell(table, "…");
    while (texts-- > 0)
        tt_text_table_cell(table, NULL);
}

static int compare_numbers(gconstpointer a, gconstpointer b, gpointer unused) {
    return (a > b) - (a < b);
}

static void clear_file(gpointer data) {
    g_tree_unref(((File *)data)->lines);
}

static Figures *figures_at(GArray *files, const char *path, guint32 line, gint64 func) {
    guint at = 0;
    while (at < files->len && g_array_index(files, File, at).path != path)
        at++;
    if (at == files->len)
        g_array_append_vals(
            files, &(File){path, g_tree_new_full(compare_numbers, NULL, NULL, g_free), 0}, 1);
    File *file = &g_array_index(files, File, at);
    Figures *figures = g_tree_lookup(file->lines, GUINT_TO_POINTER(line));
    if (!figures)
        g_tree_insert(file->lines, GUINT_TO_POINTER(line), figures = g_new0(Figures, 1));
    file->func = tt_figure_add(file->func, func);
    return figures;
}

static int hottest_first(gconstpointer first, gconstpointer second) {
    const File *a = first, *b = second;
    return (a->func < b->func) - (a->func > b->func);
}

// The function's own file comes first, and then those of what is inlined in it.
static GArray *gather_files(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autofree guint8 *functions = g_new0(guint8, (gsize)session->functions->len + 1);
    functions[id] = TRUE;
    g_autofree guint8 *frames = tt_line_times_choose(session, functions);
    g_autoptr(GArray) times = tt_line_times_new(session, frames, TT_BY_LINE);
    GArray *files = g_array_new(FALSE, FALSE, sizeof(File));
    g_array_set_clear_func(files, clear_file);
    if (function->file && function->line)
        figures_at(files, function->file, function->line, G_MAXINT64);
    for (guint i = 0; i < times->len; i++) {
        const TtLineTime *time = &g_array_index(times, TtLineTime, i);
        if (time->tree > 0)
            *figures_at(files, time->file, time->line, time->func) =
                (Figures){time->func, time->tree, 0};
    }
    for (TtId frame = 0; frame < session->frames->len; frame++)
        functions[tt_session_location(session, tt_session_frame(session, frame)->location)
                      ->function] |= frames[frame];
    for (guint i = 0; i < session->sites->len; i++) {
        const TtSite *site = &g_array_index(session->sites, TtSite, i);
        if (!functions[site->caller] || !site->file || !site->line || site->calls <= 0)
            continue;
        Figures *figures = figures_at(files, site->file, site->line, 0);
        figures->calls = tt_figure_add(figures->calls, site->calls);
        if (site->caller == id && !session->info.times_sampled && site->time > 0)
            figures->tree = MAX(figures->tree, tt_figure_add(figures->func, site->time));
    }
    g_array_sort(files, hottest_first);
    return files;
}

// Each of the user's folders with ever less of the recorded path, and then that path itself.
static GPtrArray *list_candidates(const TtAnnotation *annotation, const char *recorded) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (char **folder = annotation->source_folders; folder && *folder; folder++)
        for (const char *tail = recorded; tail && *tail; tail = strchr(tail + 1, '/'))
            g_ptr_array_add(paths, g_build_filename(*folder, tail, NULL));
    g_ptr_array_add(paths, g_strdup(recorded));
    return paths;
}

// The best match for the recorded file, or NULL.
static char *find_source(const TtAnnotation *annotation, const char *recorded,
                         TtSourceMatch *best) {
    const TtSession *session = annotation->session;
    const TtModule *module =
        tt_session_module_of(session, tt_session_function(session, annotation->function));
    g_autoptr(GPtrArray) paths = list_candidates(annotation, recorded);
    const char *found = NULL;
    *best = TT_SOURCE_UNUSABLE;
    for (guint i = 0; i < paths->len && *best != TT_SOURCE_SAME; i++) {
        TtSourceMatch match = tt_source_file_match(session, module, recorded, paths->pdata[i]);
        found = match < *best ? paths->pdata[i] : found;
        *best = MIN(*best, match);
    }
    char *fetched = *best == TT_SOURCE_SAME ? NULL
                                            : tt_source_file_fetch(session, module, recorded,
                                                                   annotation->search->download);
    *best = fetched ? TT_SOURCE_SAME : *best;
    return fetched ? fetched : g_strdup(found);
}

// The file's lines, or none after saying why.
static GStrv read_source(const TtAnnotation *annotation, const char *recorded) {
    TtSourceMatch match;
    g_autofree char *path = find_source(annotation, recorded, &match), *text = NULL;
    tt_terminal_line(annotation->out, "%s", recorded);
    if (match == TT_SOURCE_NEWER)
        tt_terminal_line(annotation->out,
                         _("This file is newer than the program that was "
                           "profiled, so figures may stand beside the wrong lines."));
    else if (match == TT_SOURCE_CHANGED)
        tt_terminal_line(annotation->out,
                         _("This file has changed since the program was built, so its text is left "
                           "out. --source-dir names a folder with the earlier one."));
    else if (match == TT_SOURCE_UNUSABLE)
        tt_terminal_line(annotation->out,
                         _("This file is not there. If it has moved, name its folder with "
                           "--source-dir."));
    if (match > TT_SOURCE_NEWER || !g_file_get_contents(path, &text, NULL, NULL))
        return g_new0(char *, 1);
    return g_strsplit(text + (g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0), "\n", -1);
}

static char *expand_tabs(const char *line) {
    GString *text = g_string_new(NULL);
    for (; *line && *line != '\r' && (text->len < LONGEST_LINE || (*line & 0xC0) == 0x80); line++) {
        g_string_append_c(text, *line == '\t' ? ' ' : *line);
        while (*line == '\t' && text->len % TAB_WIDTH)
            g_string_append_c(text, ' ');
    }
    return g_string_free(g_string_append(text, *line && *line != '\r' ? "…" : ""), FALSE);
}

static void print_file(const TtAnnotation *annotation, const File *file) {
    fputc('\n', annotation->out);
    g_auto(GStrv) lines = read_source(annotation, file->path);
    guint64 count = g_strv_length(lines), printed = 0;
    guint64 context = count > 0 ? annotation->context : 0;
    count -= count > 0 && !*lines[count - 1];
    g_autoptr(TtTextTable) table = new_table(_("Line"));
    tt_text_table_add_texts(table, _("Source"));
    for (GTreeNode *node = g_tree_node_first(file->lines); node; node = g_tree_node_next(node)) {
        guint64 number = GPOINTER_TO_UINT(g_tree_node_key(node));
        guint64 first =
            number > count || number <= context ? (number > count ? number : 1) : number - context;
        if (printed > 0 && first > printed + 1 && count > 0)
            add_gap(table, annotation->session, 1);
        for (guint64 at = MAX(first, printed + 1); at <= MAX(MIN(number + context, count), number);
             printed = at++) {
            const Figures *figures = g_tree_lookup(file->lines, GSIZE_TO_POINTER(at));
            add_figures(table, annotation->session, figures ? *figures : (Figures){0});
            tt_text_table_take(table, g_strdup_printf("%" G_GUINT64_FORMAT, at));
            tt_text_table_take(table, at <= count ? expand_tabs(lines[at - 1]) : NULL);
        }
    }
    tt_text_table_print(table, annotation->out);
}

void tt_annotation_print_source(const TtAnnotation *annotation) {
    g_autoptr(GArray) files = gather_files(annotation->session, annotation->function);
    for (guint i = 0; i < files->len; i++)
        print_file(annotation, &g_array_index(files, File, i));
    if (files->len > 0)
        return;
    fputc('\n', annotation->out);
    tt_terminal_line(annotation->out,
                     _("There are no lines for this function. Build it with -g, or name its debug "
                       "file with --symbols."));
}

// A byte for each row: whether it is near one with figures.
static guint8 *choose_rows(const TtCodeListing *listing, guint context) {
    guint count = listing->rows->len;
    guint8 *shown = g_new0(guint8, (gsize)count + 1);
    gboolean any = FALSE;
    for (guint i = 0, next = 0; i < count; i++) {
        if (tt_code_listing_row(listing, i)->tree <= 0 &&
            tt_code_listing_row(listing, i)->calls <= 0)
            continue;
        for (next = MAX(next, i - MIN(i, context)); next < count && next <= (guint64)i + context;)
            any = shown[next++] = TRUE;
    }
    return any ? shown : memset(shown, TRUE, count);
}

static char *describe_place(const TtCodeRow *row) {
    g_autofree char *name = row->file ? g_path_get_basename(row->file) : NULL;
    return name ? g_strdup_printf("%s:%u", name, row->line) : NULL;
}

static char *describe_code(const TtSession *session, const TtCodeRow *row, const char *arrow) {
    g_autofree char *counted = row->target || row->callee == TT_NO_ID
                                   ? NULL
                                   : tt_short_name(tt_session_function(session, row->callee)->name);
    const char *target = counted ? counted : row->target;
    return g_strconcat(arrow, *arrow ? " " : "", row->text, target ? "  → " : NULL, target, NULL);
}

void tt_annotation_print_code(const TtAnnotation *annotation) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TtCodeListing) listing =
        tt_code_listing_new(annotation->session, annotation->function, annotation->search, &error);
    fputc('\n', annotation->out);
    if (!listing) {
        tt_terminal_line(annotation->out, _("No machine code is shown. %s"), error->message);
        return;
    }
    g_auto(GStrv) arrows = tt_code_listing_draw_arrows(listing);
    g_autofree guint8 *shown = choose_rows(listing, MIN(annotation->context, G_MAXINT / 2) * 2);
    g_autoptr(TtTextTable) table = NULL;
    for (guint i = 0; i < listing->rows->len; i++) {
        const TtCodeRow *row = tt_code_listing_row(listing, i);
        if (row->heading && table) {
            tt_text_table_print(table, annotation->out);
            g_clear_pointer(&table, tt_text_table_free);
            fputc('\n', annotation->out);
        }
        if (row->heading) {
            tt_terminal_line(annotation->out, _("Machine code in %s"), row->heading);
            table = new_table(_("Address"));
            tt_text_table_add_texts(table, _("Line"));
            tt_text_table_add_texts(table, _("Instruction"));
        }
        if (!shown[i] && (row->heading || shown[i - 1]))
            add_gap(table, annotation->session, 2);
        if (!shown[i])
            continue;
        add_figures(table, annotation->session, (Figures){row->func, row->tree, row->calls});
        tt_text_table_take(table, g_strdup_printf("%" G_GINT64_MODIFIER "x", row->address));
        tt_text_table_take(table, describe_place(row));
        tt_text_table_take(table, describe_code(annotation->session, row, arrows[i]));
    }
    tt_text_table_print(table, annotation->out);
}
