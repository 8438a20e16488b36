// ticktree annotate: prints a function's lines and instructions, with their times.

#include "app/cli/command.h"
#include "app/cli/download.h"
#include "app/cli/input.h"
#include "app/cli/table.h"
#include "app/report/annotation.h"
#include "data/analysis/filter/selection.h"
#include "data/analysis/naming/naming.h"
#include "data/model/sort.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"
#include "data/util/error.h"

#include <glib/gi18n.h>

enum { SHOW_BOTH, SHOW_SOURCE, SHOW_CODE };

static double tree_time(TtId function, gconstpointer session) {
    return tt_figure_value(tt_session_function(session, function)->tree);
}

// The ids of the functions that the pattern names, the heaviest first.
static GArray *find_functions(const TtSession *session, const char *pattern, GError **error) {
    GArray *ids = tt_selection_find_functions(session, pattern, error);
    if (ids)
        tt_sort_by_value((TtId *)ids->data, ids->len, tree_time, session, TRUE);
    return ids;
}

// A function that the usual rows lack may be an inlined one.
static TtSession *load(TtInputOptions *input, char **files, const char *pattern, GArray **ids,
                       GError **error) {
    g_autoptr(TtSession) whole = tt_input_options_read(input, files, error);
    g_autoptr(TtSession) session =
        whole ? tt_input_options_narrow(input, whole, TRUE, error) : NULL;
    gboolean may_expand = session && !input->inlined && !input->not_inlined;
    *ids = session ? find_functions(session, pattern, may_expand ? NULL : error) : NULL;
    if (!*ids && may_expand) {
        input->inlined = TRUE;
        g_clear_pointer(&session, tt_session_unref);
        session = tt_input_options_narrow(input, whole, TRUE, error);
        *ids = session ? find_functions(session, pattern, error) : NULL;
    }
    return *ids ? g_steal_pointer(&session) : NULL;
}

static void print_heading(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autofree char *func = tt_units_spent(session, tt_figure_value(function->func), 1);
    g_autofree char *tree = tt_units_spent(session, tt_figure_value(function->tree), 1);
    g_autofree char *func_share = tt_units_spent_share(session, function->func);
    g_autofree char *tree_share = tt_units_spent_share(session, function->tree);
    tt_terminal_line(stdout, function->flags & TT_FUNCTION_INLINED ? _("%s (inlined)") : "%s",
                     function->name);
    tt_terminal_line(stdout, tt_wording(session, _("Self time %s (%s), total time %s (%s)")), func,
                     func_share, tree, tree_share);
}

static void print_function(TtAnnotation annotation, int show) {
    g_autoptr(TtDownload) download = tt_download_new();
    TtModuleSearch search = {annotation.search->symbols, download};
    g_autoptr(TtSession) session =
        tt_naming_add_lines(annotation.session, annotation.function, &search);
    annotation.session = session;
    annotation.search = &search;
    print_heading(session, annotation.function);
    if (show != SHOW_CODE)
        tt_annotation_print_source(&annotation);
    if (show != SHOW_SOURCE)
        tt_annotation_print_code(&annotation);
}

int tt_command_annotate(const TtInvocation *invocation, GError **error) {
    g_autofree char *show_name = NULL;
    g_auto(GStrv) folders = NULL;
    int context = 3, limit = 3;
    const GOptionEntry entries[] = {
        {"show", 0, 0, G_OPTION_ARG_FILENAME, &show_name, N_("What to print: both, source or code"),
         N_("PART")},
        {"context", 0, 0, G_OPTION_ARG_INT, &context,
         N_("Print N lines, and twice as many instructions, around those with figures (default 3)"),
         N_("N")},
        {"limit", 'n', 0, G_OPTION_ARG_INT, &limit,
         N_("Print at most N of the functions that match (default 3)"), N_("N")},
        {"source-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &folders,
         N_("Look here for sources that have moved"), N_("FOLDER")},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(TtInputOptions) input = {0};
    tt_command_add_options(invocation, entries);
    tt_input_options_add_filter(&input, invocation);
    tt_input_options_add(&input, invocation);
    g_auto(GStrv) words = tt_command_parse(invocation, NULL, 2, G_MAXUINT, error);
    int show = words ? tt_command_choose("--show", show_name,
                                         (const char *[]){"both", "source", "code", NULL}, error)
                     : -1;
    if (show < 0 || !tt_command_positive("--limit", limit, error) ||
        (context < 0 && !tt_command_misuse(error, _("%s takes 0 or more."), "--context")))
        return TT_EXIT_ERROR;
    g_autoptr(GArray) ids = NULL;
    g_autoptr(TtSession) session = load(&input, words + 1, words[0], &ids, error);
    if (!session)
        return TT_EXIT_ERROR;
    tt_input_say_warnings(session);
    for (guint i = 0; i < MIN(ids->len, (guint)limit); i++) {
        fputs(i > 0 ? "\n\n" : "", stdout);
        print_function((TtAnnotation){stdout, session, g_array_index(ids, TtId, i),
                                      &(TtModuleSearch){.symbols = input.symbols}, folders,
                                      (guint)context},
                       show);
    }
    tt_text_table_print_left_out(ids->len, (guint)limit, stdout);
    return 0;
}
