#include "ui/views/compare/compare-view.h"

#include "data/presentation/units.h"
#include "ui/presentation/control-names.h"
#include "ui/presentation/difference.h"
#include "ui/presentation/elide.h"
#include "ui/views/callgraph/graph-view.h"
#include "ui/views/compare/compare-table.h"
#include "ui/views/flamegraph/flame-view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/pane.h"

#include <glib/gi18n.h>

enum { LONGEST_TITLE = 200 };

struct _TtCompareView {
    TtView parent;
    // From the template.
    TtPane *pane;
    GtkWidget *forms, *baseline, *total, *notes;
    TtTable *table;
    TtGraphView *graph;
    TtFlameView *flame;
    // Owned.
    GCancellable *job;

    gboolean keep; // The table keeps its place.
};

typedef struct {
    TtSession *before, *after;
} Pair;

G_DEFINE_FINAL_TYPE(TtCompareView, tt_compare_view, TT_TYPE_VIEW)

static void free_pair(gpointer data) {
    g_autofree Pair *pair = data;
    tt_session_unref(pair->before);
    tt_session_unref(pair->after);
}

static gpointer compare(gpointer input, GCancellable *cancellable, GError **error) {
    const Pair *pair = input;
    return tt_compare(pair->before, pair->after, error);
}

static void explain(TtCompareView *self, const char *title, const char *text) {
    tt_pane_explain(self->pane, "view-dual-symbolic", title, text, _("Choose Baseline…"),
                    "win.choose-baseline");
}

// Its command is worth the room only where the two differ.
static char *describe_side(const TtComparison *comparison, TtSide side) {
    const TtSession *session = comparison->sessions[side], *other = comparison->sessions[!side];
    g_autofree char *run = tt_comparison_side_text(comparison, side);
    const char *title = session->info.title;
    gboolean differs = title && (!run || g_strcmp0(title, other->info.title) != 0);
    g_autofree char *command = differs ? tt_elide_text(title, LONGEST_TITLE) : NULL;
    guint count = session->info.runs;
    g_autofree char *runs = g_strdup_printf(ngettext("%u run", "%u runs", count), count);
    return g_strjoin(" · ", runs, run ? run : command, run ? command : NULL, NULL);
}

static void show_heading(TtCompareView *self, const TtComparison *comparison) {
    g_autofree char *before = describe_side(comparison, TT_BEFORE);
    g_autofree char *after = describe_side(comparison, TT_AFTER);
    g_autofree char *baseline = g_strdup_printf(_("Before: %s\nAfter: %s"), before, after);
    g_autofree char *change = tt_difference_text(&comparison->total, comparison);
    g_autofree char *waiting = tt_difference_text(&comparison->waiting, comparison);
    g_autofree char *total = comparison->has_waiting
                                 ? g_strdup_printf(_("Running: %s\nWaiting: %s"), change, waiting)
                                 : g_strdup_printf(_("Total: %s"), change);
    g_autoptr(GString) notes = g_string_new(NULL);
    for (guint i = 0; i < comparison->notes->len; i++) {
        g_string_append_printf(notes, "%s%s", i ? " " : "", (char *)comparison->notes->pdata[i]);
        if (i == 0 && comparison->wants_runs)
            g_string_append_printf(notes, " %s", _("Set “Runs” in the Profile dialog."));
    }
    gtk_label_set_text(GTK_LABEL(self->baseline), baseline);
    gtk_label_set_text(GTK_LABEL(self->total), total);
    g_autofree char *worded = tt_control_names_replace(notes->str);
    g_object_set(self->notes, "label", worded, "visible", notes->len > 0, NULL);
}

static void show_comparison(gpointer owner, gpointer result, const GError *error) {
    TtCompareView *self = owner;
    TtComparison *comparison = result;
    if (!comparison) {
        explain(self, _("These Profiles Cannot Be Compared"), error->message);
        return;
    }
    show_heading(self, comparison);
    tt_graph_view_set_comparison(self->graph, comparison);
    tt_flame_view_set_comparison(self->flame, comparison);
    tt_compare_table_show(self->table, comparison, self->keep);
    tt_pane_show_content(self->pane);
    self->keep = TRUE;
}

static void update(TtView *view, TtChanges changes) {
    static const TtJob job = {compare, show_comparison, free_pair,
                              (GDestroyNotify)tt_comparison_unref};
    TtCompareView *self = TT_COMPARE_VIEW(view);
    TtState *state = tt_view_get_state(view);
    if (changes & (TT_CHANGE_SUBJECT | TT_CHANGE_BASELINE))
        self->keep = FALSE;
    if (!tt_state_get_baseline(state)) {
        tt_job_cancel(&self->job);
        explain(self, _("Did Your Change Help?"),
                _("Choose an earlier profile as the baseline, to see what became faster or slower "
                  "in this one."));
    } else if (changes & (TT_CHANGE_SESSION | TT_CHANGE_BASELINE)) {
        Pair *pair = g_new(Pair, 1);
        *pair = (Pair){tt_session_ref(tt_state_get_baseline(state)),
                       tt_session_ref(tt_state_get_session(state))};
        tt_state_run(state, &job, pair, self, &self->job);
    }
}

static void constructed(GObject *object) {
    TtCompareView *self = TT_COMPARE_VIEW(object);
    G_OBJECT_CLASS(tt_compare_view_parent_class)->constructed(object);
    TtState *state = tt_view_get_state(TT_VIEW(self));
    GtkStack *forms = GTK_STACK(self->forms);
    self->table = TT_TABLE(tt_table_new(state, &tt_compare_table));
    self->graph = g_object_new(TT_TYPE_GRAPH_VIEW, "state", state, NULL);
    self->flame = g_object_new(TT_TYPE_FLAME_VIEW, "state", state, NULL);
    gtk_stack_add_titled(forms, GTK_WIDGET(self->table), "table", _("Table"));
    gtk_stack_add_titled(forms, GTK_WIDGET(self->graph), "graph", _("Call Graph"));
    gtk_stack_add_titled(forms, GTK_WIDGET(self->flame), "flame", _("Flame Graph"));
}

static void dispose(GObject *object) {
    tt_job_cancel(&TT_COMPARE_VIEW(object)->job);
    G_OBJECT_CLASS(tt_compare_view_parent_class)->dispose(object);
}

static void tt_compare_view_class_init(TtCompareViewClass *class) {
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
    g_type_ensure(TT_TYPE_PANE);
    gtk_widget_class_set_template_from_resource(widget,
                                                TT_RESOURCES "/views/compare/compare-view.ui");
    gtk_widget_class_bind_template_child(widget, TtCompareView, pane);
    gtk_widget_class_bind_template_child(widget, TtCompareView, forms);
    gtk_widget_class_bind_template_child(widget, TtCompareView, baseline);
    gtk_widget_class_bind_template_child(widget, TtCompareView, total);
    gtk_widget_class_bind_template_child(widget, TtCompareView, notes);
}

static void tt_compare_view_init(TtCompareView *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_controls_complete(GTK_WIDGET(self));
}
