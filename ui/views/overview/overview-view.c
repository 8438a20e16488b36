#include "ui/views/overview/overview-view.h"

#include "data/analysis/findings/findings.h"
#include "data/analysis/findings/hot-path.h"
#include "data/analysis/findings/top-waits.h"
#include "data/analysis/waits/wait-words.h"
#include "data/model/events.h"
#include "data/presentation/diagnostics.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"
#include "ui/presentation/badges.h"
#include "ui/presentation/control-names.h"
#include "ui/presentation/describe.h"
#include "ui/state/shared-trees.h"
#include "ui/views/overview/coverage.h"
#include "ui/views/overview/findings-list.h"
#include "ui/views/overview/overview-list.h"
#include "ui/views/source/call-sites.h"
#include "ui/widgets/controls.h"

#include <glib/gi18n.h>

enum { TOP_FUNCTIONS = 5, MORE_FUNCTIONS = 20, FINDINGS = 3, PATH_ROWS = 12, UNFOLDED = 25 };
enum { TOP_WAITS = 3 };

struct _TtOverviewView {
    TtView parent;
    // From the template.
    TtFindingsList *findings;
    TtOverviewList *path, *top, *waits;
    GtkWidget *total_caption, *waiting, *waits_group, *elapsed_list, *elapsed_row;
    GtkWidget *total, *elapsed, *calls, *functions, *threads, *path_group, *trust, *caution;
    GtkWidget *modules_row, *skipped_row, *coverage;
    TtTable *modules, *skipped;
    // Owned.
    GCancellable *job;

    guint top_count;
    guint unfolded[PATH_ROWS]; // How many steps of each fold the user has brought out.
    gboolean path_stale;
};

typedef struct {
    TtSession *session, *absolute; // Findings speak of the whole, whatever is selected.
    GArray *findings;
    guint top_count;
    GArray *top, *waits, *notes;
    gint64 calls;
    TtWaitSummary elapsed;
} Summary;

G_DEFINE_FINAL_TYPE(TtOverviewView, tt_overview_view, TT_TYPE_VIEW)

static TtState *state_of(TtOverviewView *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static void free_summary(gpointer data) {
    g_autofree Summary *summary = data;
    g_clear_pointer(&summary->findings, g_array_unref);
    tt_session_unref(summary->absolute);
    tt_session_unref(summary->session);
    g_clear_pointer(&summary->top, g_array_unref);
    g_clear_pointer(&summary->waits, g_array_unref);
    g_clear_pointer(&summary->notes, g_array_unref);
    tt_wait_summary_clear(&summary->elapsed);
}

static gpointer summarise(gpointer input, GCancellable *cancellable, GError **error) {
    Summary *summary = input;
    const TtSession *session = summary->session;
    summary->top = tt_top_functions(session, summary->top_count + 1);
    g_autoptr(TtWaitList) waits = tt_wait_list_new(summary->absolute);
    tt_wait_summary_init(&summary->elapsed, waits);
    summary->findings = tt_findings_list(summary->absolute, FINDINGS);
    summary->notes = tt_diagnostics_list(summary->absolute);
    for (guint i = 0; i < summary->notes->len; i++) {
        TtDiagnostic *note = &g_array_index(summary->notes, TtDiagnostic, i);
        g_autofree char *text = note->text;
        note->text = tt_control_names_replace(text);
    }
    summary->waits = tt_waits_are_notable(session) ? tt_top_waits(session, TOP_WAITS) : NULL;
    summary->calls = tt_session_has_counts(session) ? 0 : TT_UNKNOWN;
    for (TtId id = 0; id < session->functions->len; id++)
        summary->calls =
            tt_figure_add(summary->calls, MAX(tt_session_function(session, id)->calls, 0));
    return summary;
}

// Takes `text`. A figure that is not `known` has no tile.
static void set_tile(GtkWidget *value, gboolean known, char *text) {
    gtk_label_set_text(GTK_LABEL(value), text);
    gtk_widget_set_visible(gtk_widget_get_ancestor(value, GTK_TYPE_FLOW_BOX_CHILD), known);
    g_free(text);
}

static void show_tiles(TtOverviewView *self, const Summary *summary) {
    const TtSession *session = summary->session;
    double threads = 0;
    for (guint i = 0; i < session->threads->len; i++)
        threads += MAX(g_array_index(session->threads, TtThread, i).count, 1);
    set_tile(self->total, TRUE, tt_units_spent(session, tt_figure_value(session->total), 1));
    // Summed over threads, elapsed time is not the run's own, which has a tile of that name.
    gtk_label_set_text(GTK_LABEL(self->total_caption),
                       session->info.event == TT_EVENT_ELAPSED
                           ? _("Total time")
                           : _(tt_event_info(session->info.event)->label));
    set_tile(self->waiting, tt_event_shows_waiting(session),
             tt_units_waiting(session, session->waiting));
    set_tile(self->elapsed, session->info.elapsed > 0,
             tt_units_nanoseconds((double)session->info.elapsed));
    set_tile(self->calls, summary->calls != TT_UNKNOWN, tt_units_count((double)summary->calls));
    set_tile(self->functions, TRUE, tt_units_count(session->functions->len));
    set_tile(self->threads, threads > 0, tt_units_count(threads));
    gtk_flow_box_set_max_children_per_line(
        GTK_FLOW_BOX(gtk_widget_get_ancestor(self->total, GTK_TYPE_FLOW_BOX)),
        2 + tt_event_shows_waiting(session) + (session->info.elapsed > 0) +
            (summary->calls != TT_UNKNOWN) + (threads > 0));
}

static void append_detail(GString *detail, char *part) {
    g_string_append_printf(detail, "%s%s", detail->len ? " · " : "", part);
    g_free(part);
}

static void append_place(GString *detail, const char *file, guint line) {
    if (file)
        append_detail(detail, tt_describe_place(file, line));
}

// Less than a twentieth of the time that it stands beside is not worth the room.
static void append_waiting(GString *detail, const TtSession *session, gint64 time, gint64 waiting) {
    g_autofree char *text = tt_units_waiting(session, waiting);
    if (tt_event_shows_waiting(session) && waiting > time / 20)
        append_detail(detail, g_strdup_printf(_("%s waiting"), text));
}

static void add_top_function(TtOverviewView *self, const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autoptr(GString) detail = g_string_new(NULL);
    if (function->calls != TT_UNKNOWN)
        append_detail(detail, tt_describe_calls((double)function->calls));
    if (function->calls > 1) {
        g_autofree char *each =
            tt_units_time(&session->info, (double)function->func / (double)function->calls);
        append_detail(detail, g_strdup_printf(_("%s each"), each));
    }
    char *error = tt_describe_error(session, id);
    if (error)
        append_detail(detail, error);
    append_waiting(detail, session, function->func, function->waiting_func);
    for (const TtBadge *mark = NULL; (mark = tt_badges_next(function->flags, mark));)
        append_detail(detail, g_strdup(_(mark->label)));
    append_place(detail, function->file, function->line);
    tt_overview_list_add(self->top,
                         &(TtOverviewEntry){id, function->func, detail->str, NULL, 0, FALSE});
}

static void show_top(TtOverviewView *self, const Summary *summary) {
    tt_overview_list_begin(self->top, state_of(self), summary->session);
    for (guint i = 0; i < MIN(summary->top->len, summary->top_count); i++)
        add_top_function(self, summary->session, g_array_index(summary->top, TtId, i));
    if (summary->top->len > summary->top_count)
        tt_overview_list_add_fold(self->top, _("Show More"), NULL, 0);
    else if (summary->top->len == 0)
        tt_overview_list_add_fold(
            self->top,
            tt_wording(tt_state_get_session(state_of(self)), _("No time has been measured")), NULL,
            TT_NO_ID);
    tt_overview_list_end(self->top);
}

// A row leads to the line that made the call.
static void add_wait(TtOverviewView *self, const TtSession *session, const TtWait *wait) {
    TtOverviewEntry entry = {wait->function, wait->waiting, .is_waiting = TRUE};
    g_autoptr(GString) detail = g_string_new(NULL);
    if (wait->caller != TT_NO_ID) {
        g_autofree char *caller = tt_describe_name(session, wait->caller);
        append_detail(detail, g_strdup_printf(_("called by %s"), caller));
        const TtSite *site = tt_sites_heaviest(session, wait->caller, wait->function);
        entry.file = site ? site->file : NULL;
        entry.line = site ? site->line : 0;
    }
    append_place(detail, entry.file, entry.line);
    entry.detail = detail->str;
    tt_overview_list_add(self->waits, &entry);
}

static void show_waits(TtOverviewView *self, const Summary *summary) {
    guint count = summary->waits ? summary->waits->len : 0;
    tt_overview_list_begin(self->waits, state_of(self), summary->session);
    for (guint i = 0; i < count; i++)
        add_wait(self, summary->session, &g_array_index(summary->waits, TtWait, i));
    tt_overview_list_end(self->waits);
    gtk_widget_set_visible(self->waits_group, count > 0);
}

static GtkWidget *new_note(const TtDiagnostic *note) {
    static const struct {
        const char *icon, *style, *label;
    } looks[] = {[TT_DIAGNOSTIC_FACT] = {"media-record-symbolic", "overview-bullet", N_("Fact")},
                 [TT_DIAGNOSTIC_CAVEAT] = {"dialog-information-symbolic", "accent", N_("Caveat")},
                 [TT_DIAGNOSTIC_WARNING] = {"dialog-warning-symbolic", "warning", N_("Warning")}};
    GtkWidget *icon = gtk_image_new_from_icon_name(looks[note->level].icon);
    gtk_widget_add_css_class(icon, looks[note->level].style);
    tt_controls_name(icon, NULL, _(looks[note->level].label));
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "activatable", FALSE, "child",
                                  tt_controls_box(GTK_ORIENTATION_HORIZONTAL, 12, NULL, icon,
                                                  tt_controls_paragraph(note->text), NULL),
                                  NULL);
    tt_controls_name(row, NULL, note->text);
    return row;
}

static void show_diagnostics(TtOverviewView *self, const GArray *notes) {
    GtkListBox *list = GTK_LIST_BOX(self->trust);
    for (guint i = 0; i < notes->len; i++) {
        const TtDiagnostic *note = &g_array_index(notes, TtDiagnostic, i);
        GtkListBoxRow *old = gtk_list_box_get_row_at_index(list, (int)i);
        GtkWidget *label = old ? gtk_widget_get_last_child(gtk_list_box_row_get_child(old)) : NULL;
        if (label && g_str_equal(gtk_label_get_text(GTK_LABEL(label)), note->text))
            continue;
        if (old)
            gtk_list_box_remove(list, GTK_WIDGET(old));
        gtk_list_box_insert(list, new_note(note), (int)i);
    }
    for (GtkListBoxRow *extra; (extra = gtk_list_box_get_row_at_index(list, (int)notes->len));)
        gtk_list_box_remove(list, GTK_WIDGET(extra));

    // The gravest note also stands above the figures, where it cannot be missed.
    const TtDiagnostic *gravest = notes->len ? &g_array_index(notes, TtDiagnostic, 0) : NULL;
    gboolean grave = gravest && gravest->level == TT_DIAGNOSTIC_WARNING;
    g_object_set(self->caution, "visible", grave, "label", grave ? gravest->text : "", NULL);
}

static void show_coverage(GtkWidget *row, TtTable *table, const TtSession *session, guint count) {
    g_autofree char *text = tt_units_count(count);
    g_object_set(row, "visible", count > 0, "subtitle", text, NULL);
    tt_table_set_rows(table, session, (gpointer)session, NULL, count, TRUE);
}

// Where waiting is among the findings, it has been said.
static void show_elapsed(TtOverviewView *self, const TtWaitSummary *summary,
                         const GArray *findings) {
    gboolean said = FALSE;
    for (guint i = 0; i < findings->len; i++)
        said |= g_array_index(findings, TtFinding, i).evidence == TT_EVIDENCE_WAITS;
    g_autofree char *title = g_markup_escape_text(summary->text ? summary->text : "", -1);
    g_autofree char *subtitle = g_markup_escape_text(summary->detail ? summary->detail : "", -1);
    g_object_set(self->elapsed_row, "title", title, "subtitle", subtitle, NULL);
    gtk_widget_set_visible(self->elapsed_list, summary->text && !said);
}

static void on_elapsed(TtOverviewView *self) {
    tt_state_show_view(state_of(self), "waits");
}

static void show_summary(gpointer owner, gpointer result, const GError *error) {
    TtOverviewView *self = owner;
    const Summary *summary = result;
    const TtSession *session = summary->session;
    // Only a recording knows what it covered.
    guint modules = session->info.method ? session->modules->len : 0;
    tt_findings_list_show(self->findings, state_of(self), session, summary->findings);
    show_tiles(self, summary);
    show_elapsed(self, &summary->elapsed, summary->findings);
    show_top(self, summary);
    adw_preferences_group_set_description(
        ADW_PREFERENCES_GROUP(
            gtk_widget_get_ancestor(GTK_WIDGET(self->top), ADW_TYPE_PREFERENCES_GROUP)),
        tt_wording(session, _("By func time: the time in the function itself")));
    show_waits(self, summary);
    show_diagnostics(self, summary->notes);
    show_coverage(self->modules_row, self->modules, session, modules);
    show_coverage(self->skipped_row, self->skipped, session, session->skipped->len);
    gtk_widget_set_visible(self->coverage, modules + session->skipped->len > 0);
}

static void start_summary(TtOverviewView *self) {
    static const TtJob job = {summarise, show_summary, free_summary, NULL};
    Summary *summary = g_new0(Summary, 1);
    summary->session = tt_session_ref(tt_state_get_session(state_of(self)));
    summary->absolute = tt_session_ref(tt_state_get_absolute(state_of(self)));
    summary->top_count = self->top_count;
    tt_state_run(state_of(self), &job, summary, self, &self->job);
}

// A step leads to the line where it calls its heaviest callee.
static void add_step(TtOverviewView *self, const TtCallTree *tree, TtId id) {
    const TtSession *session = tree->session;
    const TtCallNode *node = tt_call_tree_node(tree, id);
    const TtFunction *function = tt_session_function(session, node->function);
    TtOverviewEntry entry = {node->function, node->tree,     NULL,
                             function->file, function->line, FALSE};
    const TtCallNode *next = node->child_count ? tt_call_tree_node(tree, node->first_child) : NULL;
    const TtSite *site = next && next->tree > node->func
                             ? tt_sites_heaviest(session, node->function, next->function)
                             : NULL;
    if (site) {
        entry.file = site->file;
        entry.line = site->line;
    }
    g_autoptr(GString) detail = g_string_new(NULL);
    if (node->calls != TT_UNKNOWN)
        append_detail(detail, tt_describe_calls((double)node->calls));
    g_autofree char *own = tt_units_spent_share(
        tree->session, tt_session_shown_time(session, node->function, node->func));
    append_detail(detail, g_strdup_printf(_("%s in itself"), own));
    append_waiting(detail, session, node->tree, node->waiting);
    append_place(detail, entry.file, entry.line);
    entry.detail = detail->str;
    tt_overview_list_add(self->path, &entry);
}

// The steps of the row that the user has not unfolded share one line.
static void add_several(TtOverviewView *self, const TtCallTree *tree, const TtHotRow *row,
                        guint fold) {
    gboolean passed = row->kind == TT_HOT_PASSED;
    guint shown = MIN(row->count, self->unfolded[fold]);
    gint64 time = row->time;
    g_autoptr(GString) names = g_string_new(NULL);
    TtId id = row->node;
    for (guint i = 0; i < MIN(row->count, shown + UNFOLDED); i++) {
        const TtCallNode *node = tt_call_tree_node(tree, id);
        g_autofree char *name = tt_describe_name(tree->session, node->function);
        if (i < shown) {
            add_step(self, tree, id);
            tt_overview_list_indent(self->path, row->level, row->branch && (i == 0 || !passed));
            time -= node->tree;
        } else {
            g_string_append_printf(names, "%s%s", !names->len ? "" : passed ? " › " : ", ", name);
        }
        id = passed ? node->first_child : id + 1;
    }
    guint count = row->count - shown;
    if (count == 0)
        return;
    g_autofree char *number = tt_units_count(count);
    g_autofree char *share = tt_units_spent_share(tree->session, time);
    g_autofree char *title =
        passed ? g_strdup_printf(ngettext("%s step that passes the time on",
                                          "%s steps that pass the time on", count),
                                 number)
               : g_strdup_printf(ngettext("%s smaller one, with %s",
                                          "%s smaller ones, with %s together", count),
                                 number, share);
    tt_overview_list_add_fold(self->path, title, names->str, fold);
    tt_overview_list_indent(self->path, row->level, row->branch && (shown == 0 || !passed));
}

static void add_path(TtOverviewView *self, const TtCallTree *tree) {
    g_autoptr(GArray) rows = tt_hot_path_outline(tree, PATH_ROWS);
    if (rows->len == 0)
        tt_overview_list_add_fold(self->path,
                                  tree->total > 0 ? _("No call path stands out")
                                                  : tt_wording(tt_state_get_session(state_of(self)),
                                                               _("No time has been measured")),
                                  NULL, TT_NO_ID);
    for (guint i = 0; i < rows->len; i++) {
        const TtHotRow *row = &g_array_index(rows, TtHotRow, i);
        if (row->kind != TT_HOT_STEP) {
            add_several(self, tree, row, i);
            continue;
        }
        add_step(self, tree, row->node);
        tt_overview_list_indent(self->path, row->level, row->branch);
    }
}

static void show_path(TtOverviewView *self, gboolean afresh) {
    const TtCallTree *tree = tt_shared_trees_get(state_of(self), TT_CALL_TREE_TOP_DOWN);
    if (!tree && !afresh)
        return;
    tt_overview_list_begin(self->path, state_of(self), tt_state_get_session(state_of(self)));
    if (tree)
        add_path(self, tree);
    else
        tt_overview_list_add_fold(self->path, _("Finding the hot path…"), NULL, TT_NO_ID);
    tt_overview_list_end(self->path);
    adw_preferences_group_set_description(
        ADW_PREFERENCES_GROUP(self->path_group),
        tree && tree->estimated
            ? _("Where the time divides, estimated from call counts")
            : tt_wording(tt_state_get_session(state_of(self)),
                         _("Where the time divides, from the start of the program down")));
    self->path_stale = !tree;
}

static void update(TtView *view, TtChanges changes) {
    TtOverviewView *self = TT_OVERVIEW_VIEW(view);
    if (changes & TT_CHANGE_SUBJECT) {
        self->top_count = TOP_FUNCTIONS;
        memset(self->unfolded, 0, sizeof self->unfolded);
    }
    if (changes & TT_CHANGE_SESSION) {
        start_summary(self);
        self->path_stale = TRUE;
    }
    if (self->path_stale)
        show_path(self, changes & TT_CHANGE_SUBJECT);
}

static void on_unfold_path(TtOverviewView *self, guint fold) {
    self->unfolded[fold] += UNFOLDED;
    self->path_stale = TRUE;
    tt_view_queue_update(TT_VIEW(self), 0);
}

static void on_unfold_top(TtOverviewView *self) {
    self->top_count += MORE_FUNCTIONS;
    start_summary(self);
}

static TtTable *add_table(TtOverviewView *self, GtkWidget *row, const TtTableSpec *spec) {
    GtkWidget *table = tt_table_new(state_of(self), spec);
    gtk_widget_set_size_request(table, -1, 240);
    adw_expander_row_add_row(ADW_EXPANDER_ROW(row),
                             g_object_new(GTK_TYPE_LIST_BOX_ROW, "activatable", FALSE, "focusable",
                                          FALSE, "child", table, NULL));
    return TT_TABLE(table);
}

static void constructed(GObject *object) {
    TtOverviewView *self = TT_OVERVIEW_VIEW(object);
    G_OBJECT_CLASS(tt_overview_view_parent_class)->constructed(object);
    self->modules = add_table(self, self->modules_row, &tt_coverage_modules);
    self->skipped = add_table(self, self->skipped_row, &tt_coverage_skipped);
}

static void dispose(GObject *object) {
    tt_job_cancel(&TT_OVERVIEW_VIEW(object)->job);
    G_OBJECT_CLASS(tt_overview_view_parent_class)->dispose(object);
}

static void tt_overview_view_class_init(TtOverviewViewClass *class) {
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
    g_type_ensure(TT_TYPE_FINDINGS_LIST);
    g_type_ensure(TT_TYPE_OVERVIEW_LIST);
    gtk_widget_class_set_template_from_resource(widget,
                                                TT_RESOURCES "/views/overview/overview-view.ui");
    gtk_widget_class_bind_template_child(widget, TtOverviewView, path);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, findings);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, top);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, total);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, total_caption);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, waiting);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, waits);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, waits_group);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, elapsed_list);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, elapsed_row);
    gtk_widget_class_bind_template_callback(widget, on_elapsed);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, elapsed);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, calls);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, functions);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, threads);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, path_group);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, trust);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, caution);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, modules_row);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, skipped_row);
    gtk_widget_class_bind_template_child(widget, TtOverviewView, coverage);
    gtk_widget_class_bind_template_callback(widget, on_unfold_path);
    gtk_widget_class_bind_template_callback(widget, on_unfold_top);
}

static void tt_overview_view_init(TtOverviewView *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
}
