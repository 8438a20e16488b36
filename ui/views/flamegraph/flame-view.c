#include "ui/views/flamegraph/flame-view.h"

#include "data/analysis/calltree/flame-layout.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"
#include "ui/presentation/describe.h"
#include "ui/state/shared-trees.h"
#include "ui/views/flamegraph/flame-canvas.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/pane.h"

#include <glib/gi18n.h>

struct _TtFlameView {
    TtView parent;
    // From the template.
    TtFlameCanvas *canvas;
    GtkWidget *pane, *overlay, *inverted, *sides, *before, *estimated, *summary, *legend, *groups;
    // Owned.
    TtComparison *comparison;
    GCancellable *job;

    gboolean stale;  // A new picture is due.
    gboolean afresh; // It starts without the zoom of the one on view.
    gboolean reveal; // It scrolls to the selection.
};

typedef struct {
    TtSession *session;
    TtCallTree *tree; // NULL if it has to be made. The main thread may be adding to its nodes.
    TtCallTreeDirection direction;
    TtComparison *comparison;
    TtSide side;
    char *search;
} Request;

G_DEFINE_FINAL_TYPE(TtFlameView, tt_flame_view, TT_TYPE_VIEW)

static TtState *state_of(TtFlameView *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static void free_request(gpointer data) {
    g_autofree Request *request = data;
    tt_session_unref(request->session);
    g_clear_pointer(&request->tree, tt_call_tree_unref);
    g_clear_pointer(&request->comparison, tt_comparison_unref);
    g_free(request->search);
}

static void search(const Request *request, TtFlamePicture *picture, GCancellable *cancellable) {
    picture->matches = tt_describe_search(request->session, request->search, cancellable);
    if (picture->matches)
        picture->matched = tt_flame_matched_time(request->session, picture->matches, cancellable);
}

static gpointer make_picture(gpointer input, GCancellable *cancellable, GError **error) {
    const Request *request = input;
    const TtComparison *comparison = request->comparison;
    g_autoptr(TtCallTree) tree =
        request->tree
            ? tt_call_tree_ref(request->tree)
            : tt_call_tree_explore(request->session, request->direction, cancellable, error);
    g_autoptr(TtCallTree) other = tree && comparison
                                      ? tt_call_tree_explore(comparison->sessions[!request->side],
                                                             request->direction, cancellable, error)
                                      : NULL;
    if (!tree || (comparison && !other))
        return NULL;
    TtFlamePicture *picture = g_new0(TtFlamePicture, 1);
    picture->tree = tt_call_tree_ref(tree);
    if (*request->search)
        search(request, picture, cancellable);
    if (comparison) {
        const TtCallTree *trees[2];
        trees[request->side] = tree;
        trees[!request->side] = other;
        picture->changes = tt_comparison_paths(comparison, trees, request->side);
        picture->comparison = tt_comparison_ref(comparison);
    } else {
        picture->groups = tt_code_groups_new(request->session);
    }
    picture->estimated = tree->estimated || (other && other->estimated);
    return picture;
}

static void mark_selection(TtFlameView *self) {
    const TtFlamePicture *picture = tt_flame_canvas_get_picture(self->canvas);
    if (!picture)
        return;
    TtId function = tt_state_find_selection(state_of(self), picture->tree->session);
    tt_flame_canvas_select(self->canvas, function, self->reveal);
    self->reveal = self->reveal && (self->stale || self->job);
}

static char *summary_of(const TtFlamePicture *picture) {
    if (picture->matches && picture->matched <= 0)
        return g_strdup(_("The search finds nothing in this graph"));
    if (picture->matches) {
        // A comparison's times are means per run, which this sum is not.
        const TtSession *session = picture->tree->session;
        g_autofree char *time = picture->comparison
                                    ? tt_units_percent(tt_units_share(session, picture->matched))
                                    : tt_describe_time(session, picture->matched);
        return g_strdup_printf(_("Found by the search: %s"), time);
    }
    return g_strdup(picture->tree->direction == TT_CALL_TREE_BOTTOM_UP
                        ? tt_wording(picture->tree->session,
                                     _("Func time along the top, and its callers below"))
                        : tt_wording(picture->tree->session,
                                     _("Width is tree time, and callees stand on their callers")));
}

static void show_groups(TtFlameView *self) {
    const TtFlamePicture *picture = tt_flame_canvas_get_picture(self->canvas);
    gboolean dark = adw_style_manager_get_dark(adw_style_manager_get_default());
    g_autoptr(GString) markup = g_string_new(NULL);
    for (guint group = 0; picture && picture->groups && group < TT_GROUP_COUNT; group++) {
        if (!picture->groups->names[group])
            continue;
        g_autofree char *entry = g_markup_printf_escaped(
            "<span allow_breaks='false'><span "
            "background='#%06x'>\u00a0\u00a0\u00a0\u00a0</span>\u00a0%s</span>",
            tt_code_group_colour(group, dark), picture->groups->names[group]);
        g_string_append_printf(markup, "%s%s", markup->len ? "   " : "", entry);
    }
    gtk_label_set_markup(GTK_LABEL(self->groups), markup->str);
}

static void show_picture(gpointer owner, gpointer result, const GError *error) {
    TtFlameView *self = owner;
    TtFlamePicture *picture = result;
    g_autofree char *summary = summary_of(picture);
    gboolean empty = picture->tree->total <= 0;
    gtk_label_set_text(GTK_LABEL(self->summary), empty ? "" : summary);
    gtk_widget_set_visible(self->estimated, picture->estimated && !empty);
    if (empty)
        tt_pane_explain(TT_PANE(self->pane), "edit-find-symbolic", _("No Time to Show"),
                        _("A flame graph divides up the time, and none was measured here."), NULL,
                        NULL);
    else
        tt_pane_show_content(TT_PANE(self->pane));
    tt_flame_canvas_set_picture(self->canvas, picture, !self->afresh);
    self->afresh = FALSE;
    show_groups(self);
    mark_selection(self);
}

static gboolean is_down(GtkWidget *toggle) {
    return gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(toggle));
}

static void start_picture(TtFlameView *self) {
    static const TtJob job = {make_picture, show_picture, free_request,
                              (GDestroyNotify)tt_flame_picture_free};
    TtState *state = state_of(self);
    const TtSession *session = tt_state_get_session(state);
    TtSide side = is_down(self->before) ? TT_BEFORE : TT_AFTER;
    TtCallTreeDirection direction =
        is_down(self->inverted) ? TT_CALL_TREE_BOTTOM_UP : TT_CALL_TREE_TOP_DOWN;
    // A comparison reads its trees on the worker, so it cannot use a shared one that grows.
    gboolean shared = side == TT_AFTER &&
                      !(self->comparison && (is_down(self->inverted) || session->nodes->len == 0));
    const TtCallTree *tree = shared ? tt_shared_trees_get(state, direction) : NULL;
    if ((shared && !tree) || (self->comparison && self->comparison->sessions[TT_AFTER] != session))
        return;
    Request *request = g_new(Request, 1);
    *request = (Request){
        .session = tt_session_ref(self->comparison ? self->comparison->sessions[side] : session),
        .tree = tree ? tt_call_tree_ref(tree) : NULL,
        .direction = direction,
        .comparison = self->comparison ? tt_comparison_ref(self->comparison) : NULL,
        .side = side,
        .search = g_strdup(tt_state_get_search(state))};
    self->stale = FALSE;
    tt_state_run(state, &job, request, self, &self->job);
}

static void update(TtView *view, TtChanges changes) {
    TtFlameView *self = TT_FLAME_VIEW(view);
    self->afresh |= (changes & TT_CHANGE_SUBJECT) != 0;
    self->stale |= (changes & (TT_CHANGE_SESSION | TT_CHANGE_SEARCH)) != 0;
    if (self->stale)
        start_picture(self);
    if (changes & TT_CHANGE_SELECTION) {
        self->reveal = TRUE;
        mark_selection(self);
    }
}

// The node's function in the state's session, which may not be the picture's.
static TtId current_function(TtFlameView *self, TtId node) {
    const TtCallTree *tree = tt_flame_canvas_get_picture(self->canvas)->tree;
    if (node == TT_NO_ID)
        return TT_NO_ID;
    return tt_state_follow(state_of(self), tree->session, tt_call_tree_node(tree, node)->function);
}

static void on_activated(TtFlameView *self, guint node) {
    tt_state_select(state_of(self), current_function(self, node));
}

static void on_menu(TtFlameView *self, guint node, double x, double y) {
    TtId function = current_function(self, node);
    if (function != TT_NO_ID)
        tt_view_popup_function_menu(GTK_WIDGET(self->canvas), state_of(self), function, x, y, NULL);
}

static void on_zoomed(TtFlameView *self) {
    gboolean zoomed = tt_flame_canvas_get_zoom(self->canvas) != TT_NO_ID;
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "flame.zoom-out", zoomed);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "flame.reset", zoomed);
}

static void want_picture(TtFlameView *self) {
    self->stale = TRUE;
    tt_view_queue_update(TT_VIEW(self), 0);
}

// Estimating a million paths takes seconds.
static void on_form(TtFlameView *self) {
    gtk_label_set_text(GTK_LABEL(self->summary), _("Laying out the graph…"));
    want_picture(self);
}

static void zoom_out(GtkWidget *widget, const char *name, GVariant *parameter) {
    tt_canvas_zoom(TT_CANVAS(TT_FLAME_VIEW(widget)->canvas), 1 / TT_ZOOM_STEP);
}

static void reset_zoom(GtkWidget *widget, const char *name, GVariant *parameter) {
    tt_flame_canvas_set_zoom(TT_FLAME_VIEW(widget)->canvas, TT_NO_ID);
}

void tt_flame_view_set_comparison(TtFlameView *self, const TtComparison *comparison) {
    if (!self->comparison) {
        adw_bin_set_child(ADW_BIN(self->legend), tt_controls_legend(TRUE));
        gtk_widget_set_visible(self->sides, TRUE);
        tt_controls_name(self->canvas, "change-flame-canvas", _("Flame graph of changes"));
    }
    g_autoptr(TtComparison) old = self->comparison;
    self->comparison = tt_comparison_ref(comparison);
    want_picture(self);
}

static void dispose(GObject *object) {
    TtFlameView *self = TT_FLAME_VIEW(object);
    tt_job_cancel(&self->job);
    g_clear_pointer(&self->comparison, tt_comparison_unref);
    G_OBJECT_CLASS(tt_flame_view_parent_class)->dispose(object);
}

static void tt_flame_view_class_init(TtFlameViewClass *class) {
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
    g_type_ensure(TT_TYPE_FLAME_CANVAS);
    g_type_ensure(TT_TYPE_PANE);
    gtk_widget_class_set_template_from_resource(widget,
                                                TT_RESOURCES "/views/flamegraph/flame-view.ui");
    gtk_widget_class_bind_template_child(widget, TtFlameView, canvas);
    gtk_widget_class_bind_template_child(widget, TtFlameView, pane);
    gtk_widget_class_bind_template_child(widget, TtFlameView, overlay);
    gtk_widget_class_bind_template_child(widget, TtFlameView, inverted);
    gtk_widget_class_bind_template_child(widget, TtFlameView, sides);
    gtk_widget_class_bind_template_child(widget, TtFlameView, before);
    gtk_widget_class_bind_template_child(widget, TtFlameView, estimated);
    gtk_widget_class_bind_template_child(widget, TtFlameView, summary);
    gtk_widget_class_bind_template_child(widget, TtFlameView, legend);
    gtk_widget_class_bind_template_child(widget, TtFlameView, groups);
    gtk_widget_class_bind_template_callback(widget, on_activated);
    gtk_widget_class_bind_template_callback(widget, on_menu);
    gtk_widget_class_bind_template_callback(widget, on_zoomed);
    gtk_widget_class_bind_template_callback(widget, on_form);
    gtk_widget_class_install_action(widget, "flame.zoom-out", NULL, zoom_out);
    gtk_widget_class_install_action(widget, "flame.reset", NULL, reset_zoom);
}

static void tt_flame_view_init(TtFlameView *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_controls_complete(GTK_WIDGET(self));
    tt_controls_add_scroll_bar(self->overlay, GTK_ORIENTATION_VERTICAL,
                               tt_flame_canvas_get_adjustment(self->canvas));
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(show_groups), self, G_CONNECT_SWAPPED);
    on_zoomed(self);
    on_form(self);
}
