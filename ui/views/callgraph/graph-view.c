#include "ui/views/callgraph/graph-view.h"

#include "data/model/search.h"
#include "data/presentation/units.h"
#include "ui/state/shared-trees.h"
#include "ui/util/settings.h"
#include "ui/views/callgraph/graph-canvas.h"
#include "ui/views/callgraph/graph-export.h"
#include "ui/views/callgraph/graph-fit.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/pane.h"

#include <glib/gi18n.h>

enum { SPINNER_DELAY_MS = 400, RESIZE_MS = 200, NOTABLE_RESIZE = 60 };

struct _TtGraphView {
    TtView parent;
    // From the template.
    TtGraphCanvas *canvas;
    GtkWidget *pane, *near, *whole, *progress, *spinner, *summary, *legend;
    GtkWidget *caller_depth, *callee_depth, *least_percent, *most_functions, *colour, *direction,
        *fits;
    // Owned.
    TtComparison *comparison;
    TtSession *expanded; // The session that the ids of `expansions` belong to.
    GArray *expansions;  // TtExpansion
    GCancellable *job;
    guint spinner_source, resize_source;
    TtPoint room; // What the graph is fitted to.

    gboolean stale;     // A new model is due.
    gboolean rearrange; // It may not keep the places of the one on view.
    gboolean stopped;   // The user cancelled the layout, so live updates start no other.
    gboolean settled, outgrown;
    TtFraming framing; // For the next model.
};

// It owns what `graph` points to.
typedef struct {
    TtGraphRequest graph;
    TtSharedCosts *costs;
    GArray *expansions;
} Request;

G_DEFINE_FINAL_TYPE(TtGraphView, tt_graph_view, TT_TYPE_VIEW)

static TtState *state_of(TtGraphView *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static void free_request(gpointer data) {
    g_autofree Request *request = data;
    tt_shared_costs_unref(request->costs);
    const TtGraphRequest *graph = &request->graph;
    if (graph->input.comparison)
        tt_comparison_unref((TtComparison *)graph->input.comparison);
    if (graph->earlier)
        tt_graph_model_unref((TtGraphModel *)graph->earlier);
    pango_font_description_free((PangoFontDescription *)graph->font);
    g_free((char *)graph->input.search);
    g_array_unref(request->expansions);
}

static gpointer make_model(gpointer input, GCancellable *cancellable, GError **error) {
    Request *request = input;
    request->graph.options.expansions = (const TtExpansion *)request->expansions->data;
    request->graph.options.expansion_count = request->expansions->len;
    return tt_graph_fit(&request->graph, cancellable, error);
}

static void show_progress(TtGraphView *self, gboolean shown) {
    g_clear_handle_id(&self->spinner_source, g_source_remove);
    gtk_widget_set_visible(self->progress, shown);
    gtk_spinner_set_spinning(GTK_SPINNER(self->spinner), shown);
}

static gboolean on_slow(gpointer data) {
    TtGraphView *self = data;
    self->spinner_source = 0;
    show_progress(self, TRUE);
    return G_SOURCE_REMOVE;
}

static void summarise(TtGraphView *self, const TtGraphModel *model) {
    guint all = model->session->functions->len;
    g_autofree char *shown = tt_units_count(all - model->pruned->hidden_functions);
    g_autofree char *total = tt_units_count(all);
    g_autofree char *count =
        g_strdup_printf(ngettext("%s of %s function", "%s of %s functions", all), shown, total);
    g_autofree char *text = g_strjoin(
        " · ", count, model->pruned->estimated ? _("Arrow widths are estimates") : NULL, NULL);
    gtk_label_set_text(GTK_LABEL(self->summary), text);
}

static void explain(TtGraphView *self, const char *title, const char *text, gboolean failed) {
    tt_pane_explain(TT_PANE(self->pane), failed ? "dialog-warning-symbolic" : "edit-find-symbolic",
                    title, text, failed ? _("Try Again") : NULL, "graph.retry");
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "graph.export", FALSE);
    gtk_label_set_text(GTK_LABEL(self->summary), "");
    self->framing = TT_FRAMING_AFRESH;
}

static void show_model(gpointer owner, gpointer result, const GError *error) {
    TtGraphView *self = owner;
    g_autoptr(TtGraphModel) model = result;
    show_progress(self, FALSE);
    if (!model) {
        explain(self, _("The Graph Could Not Be Drawn"), error->message, TRUE);
    } else if (model->nodes->len == 0) {
        explain(self, _("No Functions to Draw"),
                _("Nothing was measured, or nothing reaches the least share of time that is set in "
                  "the graph’s options."),
                FALSE);
    } else {
        tt_pane_show_content(TT_PANE(self->pane));
        gtk_widget_action_set_enabled(GTK_WIDGET(self), "graph.export", TRUE);
        tt_graph_canvas_set_model(self->canvas, model, self->framing);
        summarise(self, model);
        // A live graph that has outgrown its room is fitted anew with its next figures.
        self->outgrown =
            self->framing == TT_FRAMING_HOLD && self->expansions->len == 0 &&
            tt_graph_model_fitting_scale(model, self->room) < TT_GRAPH_READABLE_SCALE * 0.9 &&
            !model->plan;
        self->framing = TT_FRAMING_HOLD;
        self->rearrange = FALSE;
    }
}

static gboolean shows_whole(TtGraphView *self) {
    return gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->whole));
}

static TtPruneOptions read_options(TtGraphView *self) {
    GSettings *settings = tt_settings_get();
    TtId centre = shows_whole(self) ? TT_NO_ID : tt_state_get_selection(state_of(self));
    return (TtPruneOptions){.centre = centre,
                            .caller_depth = g_settings_get_uint(settings, "graph-caller-depth"),
                            .callee_depth = g_settings_get_uint(settings, "graph-callee-depth"),
                            .min_share =
                                g_settings_get_double(settings, "graph-least-percent") / 100,
                            .max_nodes = g_settings_get_uint(settings, "graph-most-functions")};
}

static void follow_expansions(TtGraphView *self, const TtSession *session) {
    for (guint i = self->expansions->len; self->expanded != session && i-- > 0;) {
        TtExpansion *expansion = &g_array_index(self->expansions, TtExpansion, i);
        expansion->function = tt_search_counterpart(session, self->expanded, expansion->function);
        if (expansion->function == TT_NO_ID)
            g_array_remove_index(self->expansions, i);
    }
    g_autoptr(TtSession) old = self->expanded;
    self->expanded = tt_session_ref(session);
}

static void start_layout(TtGraphView *self) {
    static const TtJob job = {make_model, show_model, free_request,
                              (GDestroyNotify)tt_graph_model_unref};
    TtState *state = state_of(self);
    const TtSession *session = tt_state_get_session(state);
    const TtSharedCosts *costs = tt_shared_trees_get_costs(state);
    if (!self->spinner_source && (self->rearrange || self->framing != TT_FRAMING_HOLD))
        self->spinner_source = g_timeout_add(SPINNER_DELAY_MS, on_slow, self);
    if (!costs || self->room.x == 0 ||
        (self->comparison && self->comparison->sessions[TT_AFTER] != session)) {
        tt_job_cancel(&self->job);
        return;
    }
    follow_expansions(self, session);
    const TtGraphModel *shown = tt_graph_canvas_get_model(self->canvas);
    gboolean holds =
        shown && self->framing == TT_FRAMING_HOLD && (!self->outgrown || self->expansions->len > 0);
    GSettings *settings = tt_settings_get();
    Request *request = g_new(Request, 1);
    *request =
        (Request){.graph = {.session = costs->session,
                            .input = {costs->costs,
                                      self->comparison ? tt_comparison_ref(self->comparison) : NULL,
                                      g_strdup(tt_state_get_search(state)),
                                      g_settings_get_boolean(settings, "graph-func-colours")},
                            .options = read_options(self),
                            .selection = tt_state_get_selection(state),
                            .font = tt_paint_font(GTK_WIDGET(self->canvas)),
                            .direction = g_settings_get_uint(settings, "graph-direction"),
                            .room = self->room,
                            .shrinks = g_settings_get_boolean(settings, "graph-fits"),
                            .earlier = holds ? tt_graph_model_ref(shown) : NULL,
                            .keeps_places = holds && !self->rearrange},
                  .costs = tt_shared_costs_ref(costs),
                  .expansions = g_array_copy(self->expansions)};
    self->stale = FALSE;
    tt_state_run(state, &job, request, self, &self->job);
}

static void want_model(TtGraphView *self, TtFraming framing) {
    self->stale = self->rearrange = TRUE;
    self->stopped = FALSE;
    self->framing = MIN(self->framing, framing);
    if (framing != TT_FRAMING_HOLD)
        g_array_set_size(self->expansions, 0);
    tt_view_queue_update(TT_VIEW(self), 0);
}

static gboolean refit(gpointer data) {
    TtGraphView *self = data;
    TtPoint room = {gtk_widget_get_width(self->pane), gtk_widget_get_height(self->pane)};
    self->resize_source = 0;
    if (hypot(room.x - self->room.x, room.y - self->room.y) < NOTABLE_RESIZE)
        return G_SOURCE_REMOVE;
    self->room = room;
    if (!self->stopped && self->expansions->len == 0) // What the user has opened stays.
        want_model(self, TT_FRAMING_RECENTRE);
    return G_SOURCE_REMOVE;
}

static void on_resize(TtGraphView *self) {
    g_clear_handle_id(&self->resize_source, g_source_remove);
    self->resize_source = g_timeout_add(self->room.x == 0 ? 0 : RESIZE_MS, refit, self);
}

// The whole program's graph does not depend on the selection, so it only moves its mark.
static void follow_selection(TtGraphView *self) {
    const TtGraphModel *model = tt_graph_canvas_get_model(self->canvas);
    if (!shows_whole(self))
        want_model(self, TT_FRAMING_RECENTRE);
    else if (model && !self->job && model->session == tt_state_get_session(state_of(self)))
        tt_graph_canvas_select(self->canvas, tt_graph_model_find_function(
                                                 model, tt_state_get_selection(state_of(self))));
    else
        self->stale = TRUE;
}

static void update(TtView *view, TtChanges changes) {
    TtGraphView *self = TT_GRAPH_VIEW(view);
    tt_controls_ensure_selection(state_of(self), &self->settled);
    if (changes & TT_CHANGE_SUBJECT)
        want_model(self, TT_FRAMING_AFRESH);
    else if (changes & TT_CHANGE_SELECTION)
        follow_selection(self);
    if (changes & (TT_CHANGE_SESSION | TT_CHANGE_SEARCH))
        self->stale = TRUE;
    if (self->stale && !self->stopped)
        start_layout(self);
}

// The node's function in the state's session, which may be newer than the model's.
static TtId current_function(TtGraphView *self, const TtGraphNode *node) {
    return tt_state_follow(state_of(self), tt_graph_canvas_get_model(self->canvas)->session,
                           node->function);
}

static void on_activated(TtGraphView *self, guint index) {
    const TtGraphNode *node = tt_graph_model_node(tt_graph_canvas_get_model(self->canvas), index);
    TtId function = current_function(self, node);
    if (function == TT_NO_ID)
        return;
    if (node->kind != TT_PRUNED_FUNCTION) {
        follow_expansions(self, tt_state_get_session(state_of(self)));
        g_array_append_vals(self->expansions, &(TtExpansion){function, node->kind}, 1);
        want_model(self, TT_FRAMING_HOLD);
    } else if (function != tt_state_get_selection(state_of(self))) {
        tt_state_select(state_of(self), function);
    } else if (shows_whole(self)) {
        g_object_set(self->near, "active", TRUE, NULL);
    }
}

static void on_menu(TtGraphView *self, guint index, double x, double y) {
    const TtGraphNode *node = tt_graph_model_node(tt_graph_canvas_get_model(self->canvas), index);
    TtId function = current_function(self, node);
    if (node->kind == TT_PRUNED_FUNCTION && function != TT_NO_ID)
        tt_view_popup_function_menu(GTK_WIDGET(self->canvas), state_of(self), function, x, y, NULL);
}

static void on_scope(TtGraphView *self) {
    gtk_widget_set_sensitive(self->caller_depth, !shows_whole(self));
    gtk_widget_set_sensitive(self->callee_depth, !shows_whole(self));
    want_model(self, TT_FRAMING_AFRESH);
}

static void on_setting(TtGraphView *self, const char *key) {
    if (g_str_has_prefix(key, "graph-"))
        want_model(self,
                   g_str_equal(key, "graph-func-colours") ? TT_FRAMING_HOLD : TT_FRAMING_RECENTRE);
}

static void zoom(GtkWidget *widget, const char *name, GVariant *steps) {
    tt_canvas_zoom(TT_CANVAS(TT_GRAPH_VIEW(widget)->canvas),
                   pow(TT_ZOOM_STEP, g_variant_get_int32(steps)));
}

static void fit(GtkWidget *widget, const char *name, GVariant *parameter) {
    tt_graph_canvas_fit(TT_GRAPH_VIEW(widget)->canvas);
}

static void retry(GtkWidget *widget, const char *name, GVariant *parameter) {
    want_model(TT_GRAPH_VIEW(widget), TT_FRAMING_HOLD);
}

static void export(GtkWidget *widget, const char *name, GVariant *format) {
    const TtGraphModel *model = tt_graph_canvas_get_model(TT_GRAPH_VIEW(widget)->canvas);
    if (model)
        tt_graph_export(TT_VIEW(widget), model, g_variant_get_string(format, NULL));
}

static void cancel(GtkWidget *widget, const char *name, GVariant *parameter) {
    TtGraphView *self = TT_GRAPH_VIEW(widget);
    tt_job_cancel(&self->job);
    show_progress(self, FALSE);
    self->stopped = TRUE;
    explain(self, _("Layout Cancelled"),
            _("A graph with fewer functions is laid out sooner. Set that in its options."), TRUE);
}

void tt_graph_view_set_comparison(TtGraphView *self, const TtComparison *comparison) {
    if (!self->comparison) {
        adw_bin_set_child(ADW_BIN(self->legend), tt_controls_legend(TRUE));
        tt_controls_name(self->canvas, "change-graph-canvas", _("Graph of changes"));
    }
    g_autoptr(TtComparison) old = self->comparison;
    self->comparison = tt_comparison_ref(comparison);
    self->stale = TRUE;
    tt_view_queue_update(TT_VIEW(self), 0);
}

static void dispose(GObject *object) {
    TtGraphView *self = TT_GRAPH_VIEW(object);
    tt_job_cancel(&self->job);
    g_clear_handle_id(&self->spinner_source, g_source_remove);
    g_clear_handle_id(&self->resize_source, g_source_remove);
    g_clear_pointer(&self->comparison, tt_comparison_unref);
    g_clear_pointer(&self->expanded, tt_session_unref);
    g_clear_pointer(&self->expansions, g_array_unref);
    G_OBJECT_CLASS(tt_graph_view_parent_class)->dispose(object);
}

static void tt_graph_view_class_init(TtGraphViewClass *class) {
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
    g_type_ensure(TT_TYPE_GRAPH_CANVAS);
    g_type_ensure(TT_TYPE_PANE);
    gtk_widget_class_set_template_from_resource(widget,
                                                TT_RESOURCES "/views/callgraph/graph-view.ui");
    gtk_widget_class_bind_template_child(widget, TtGraphView, canvas);
    gtk_widget_class_bind_template_child(widget, TtGraphView, pane);
    gtk_widget_class_bind_template_child(widget, TtGraphView, near);
    gtk_widget_class_bind_template_child(widget, TtGraphView, whole);
    gtk_widget_class_bind_template_child(widget, TtGraphView, progress);
    gtk_widget_class_bind_template_child(widget, TtGraphView, spinner);
    gtk_widget_class_bind_template_child(widget, TtGraphView, summary);
    gtk_widget_class_bind_template_child(widget, TtGraphView, legend);
    gtk_widget_class_bind_template_child(widget, TtGraphView, caller_depth);
    gtk_widget_class_bind_template_child(widget, TtGraphView, callee_depth);
    gtk_widget_class_bind_template_child(widget, TtGraphView, least_percent);
    gtk_widget_class_bind_template_child(widget, TtGraphView, most_functions);
    gtk_widget_class_bind_template_child(widget, TtGraphView, colour);
    gtk_widget_class_bind_template_child(widget, TtGraphView, direction);
    gtk_widget_class_bind_template_child(widget, TtGraphView, fits);
    gtk_widget_class_bind_template_callback(widget, on_resize);
    gtk_widget_class_bind_template_callback(widget, on_activated);
    gtk_widget_class_bind_template_callback(widget, on_menu);
    gtk_widget_class_bind_template_callback(widget, on_scope);
    gtk_widget_class_install_action(widget, "graph.zoom", "i", zoom);
    gtk_widget_class_install_action(widget, "graph.export", "s", export);
    gtk_widget_class_install_action(widget, "graph.fit", NULL, fit);
    gtk_widget_class_install_action(widget, "graph.retry", NULL, retry);
    gtk_widget_class_install_action(widget, "graph.cancel", NULL, cancel);
}

static void tt_graph_view_init(TtGraphView *self) {
    GSettings *settings = tt_settings_get();
    self->expansions = g_array_new(FALSE, FALSE, sizeof(TtExpansion));
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_controls_complete(GTK_WIDGET(self));
    adw_bin_set_child(ADW_BIN(self->legend), tt_controls_legend(FALSE));
    g_settings_bind(settings, "graph-caller-depth", self->caller_depth, "value", 0);
    g_settings_bind(settings, "graph-callee-depth", self->callee_depth, "value", 0);
    g_settings_bind(settings, "graph-least-percent", self->least_percent, "value", 0);
    g_settings_bind(settings, "graph-most-functions", self->most_functions, "value", 0);
    g_settings_bind(settings, "graph-func-colours", self->colour, "active", 0);
    g_settings_bind(settings, "graph-direction", self->direction, "selected", 0);
    g_settings_bind(settings, "graph-fits", self->fits, "active", 0);
    g_signal_connect_object(settings, "changed", G_CALLBACK(on_setting), self, G_CONNECT_SWAPPED);
}
