// The text report's tables of where the time was spent: processes, threads and modules.

#include "app/report/text.h"

#include "data/analysis/findings/process-tree.h"
#include "data/demangle/demangle.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"

#include <glib/gi18n.h>
#include <sys/wait.h>

static void add_times(TtTimes *sum, gint64 time, gint64 waiting) {
    *sum = (TtTimes){tt_figure_add(sum->time, time), tt_figure_add(sum->waiting, waiting)};
}

static TtTextTable *new_table(const TtSession *session, const char *title) {
    TtTextTable *table = tt_text_table_new();
    tt_text_add_time_columns(table, tt_wording(session, title));
    tt_text_add_waiting_column(table, session);
    return table;
}

static void begin_row(TtTextTable *table, const TtSession *session, TtTimes times) {
    tt_text_add_time(table, session, times.time);
    tt_text_add_waiting(table, session, times.waiting);
}

static char *id_text(gint32 id) {
    return id > 0 ? g_strdup_printf("%d", id) : NULL;
}

static char *summed_text(guint32 count) {
    return count > 1 ? tt_units_count(count) : NULL;
}

static char *pid_text(const TtSession *session, TtId process) {
    return process == TT_NO_ID ? NULL
                               : id_text(g_array_index(session->processes, TtProcess, process).pid);
}

static char *status_text(int status) {
    if (status == -1)
        return NULL;
    return WIFSIGNALED(status) ? g_strdup_printf(_("signal %d"), WTERMSIG(status))
                               : g_strdup_printf("%d", WEXITSTATUS(status));
}

// Deeper processes are not indented further.
enum { DEEPEST_INDENT = 32 };

void tt_report_processes(const TtReport *report) {
    const TtSession *session = report->session;
    g_autoptr(GArray) tree = tt_process_tree(session, NULL, NULL);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    gboolean is_family = tree->len > 1;
    if (is_family)
        tt_text_add_time_columns(table, _("With children"));
    tt_text_add_time_columns(table, _("Time"));
    tt_text_add_waiting_column(table, session);
    tt_text_table_add_figures(table, _("Process"));
    tt_text_table_add_figures(table, _("Summed"));
    tt_text_table_add_figures(table, _("Status"));
    tt_text_table_add_texts(table, _("Command"));
    for (guint i = 0; i < MIN(tree->len, report->limit); i++) {
        const TtProcessRow *row = &g_array_index(tree, TtProcessRow, i);
        const TtProcess *process = &g_array_index(session->processes, TtProcess, row->process);
        if (is_family)
            tt_text_add_time(table, session, row->total);
        begin_row(table, session, row->own);
        tt_text_table_take(table, id_text(process->pid));
        tt_text_table_take(table, summed_text(process->count));
        tt_text_table_take(table, status_text(process->status));
        tt_text_table_take(table, g_strdup_printf("%*s%s", 2 * (int)MIN(row->depth, DEEPEST_INDENT),
                                                  "", process->command ? process->command : ""));
    }
    tt_text_title(report, _("Processes"));
    tt_text_print(report, table, tree->len);
}

void tt_report_threads(const TtReport *report) {
    const TtSession *session = report->session;
    g_autofree TtTimes *times = tt_thread_times(session);
    g_autoptr(TtTextTable) table = new_table(session, _("Time"));
    tt_text_table_add_figures(table, _("User CPU"));
    tt_text_table_add_figures(table, _("System CPU"));
    tt_text_table_add_figures(table, _("Process"));
    tt_text_table_add_figures(table, _("Thread"));
    tt_text_table_add_figures(table, _("Summed"));
    tt_text_table_add_texts(table, _("Name"));
    for (TtId id = 0; id < MIN(session->threads->len, report->limit); id++) {
        const TtThread *thread = &g_array_index(session->threads, TtThread, id);
        begin_row(table, session, times[id]);
        tt_text_table_take(table, tt_units_nanoseconds(tt_figure_value(thread->user)));
        tt_text_table_take(table, tt_units_nanoseconds(tt_figure_value(thread->system)));
        tt_text_table_take(table, pid_text(session, thread->process));
        tt_text_table_take(table, id_text(thread->tid));
        tt_text_table_take(table, summed_text(thread->count));
        tt_text_table_cell(table, thread->name);
    }
    tt_text_title(report, _("Threads"));
    tt_text_print(report, table, session->threads->len);
}

void tt_report_modules(const TtReport *report) {
    const TtSession *session = report->session;
    guint count = session->modules->len;
    g_autofree TtTimes *times = g_new0(TtTimes, count + 1);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        add_times(&times[MIN(function->module, count)], function->func, function->waiting_func);
    }
    g_autoptr(TtTextTable) table = new_table(session, _("Func time"));
    tt_text_table_add_texts(table, _("Method"));
    tt_text_table_add_figures(table, _("Covered"));
    tt_text_table_add_texts(table, _("Module"));
    tt_text_table_add_texts(table, _("Note"));
    for (TtId id = 0; id < MIN(count, report->limit); id++) {
        const TtModule *module = tt_session_module(session, id);
        begin_row(table, session, times[id]);
        tt_text_table_cell(table, module->method);
        tt_text_table_take(table, module->functions_found
                                      ? g_strdup_printf("%u/%u", module->functions_covered,
                                                        module->functions_found)
                                      : NULL);
        tt_text_table_cell(table, module->path);
        tt_text_table_cell(table, module->note);
    }
    tt_text_title(report, _("Modules"));
    tt_text_print(report, table, count);
}

void tt_report_skipped(const TtReport *report) {
    const TtSession *session = report->session;
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_texts(table, _("Module"));
    tt_text_table_add_texts(table, _("Function"));
    tt_text_table_add_texts(table, _("Reason"));
    for (TtId id = 0; id < MIN(session->skipped->len, report->limit); id++) {
        const TtSkipped *skipped = &g_array_index(session->skipped, TtSkipped, id);
        g_autofree char *name = skipped->symbol ? tt_demangle(skipped->symbol) : NULL;
        tt_text_table_cell(table, skipped->module == TT_NO_ID
                                      ? NULL
                                      : tt_session_module_name(session, skipped->module));
        tt_text_table_cell(table, name ? name : skipped->symbol);
        tt_text_table_cell(table, skipped->reason);
    }
    tt_text_title(report, _("Functions that could not be counted"));
    tt_text_print(report, table, session->skipped->len);
}
