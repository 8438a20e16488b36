#include "ui/views/timeline/timeline-panel.h"

#include "data/presentation/units.h"
#include "ui/util/settings.h"
#include "ui/views/timeline/strip.h"
#include "ui/widgets/controls.h"

#include <glib/gi18n.h>

// Until the user says otherwise, the rows take at most one part in so many of the window's height.
enum { USUAL_PARTS = 6, DETAILED_PARTS = 3, RECORDING_PARTS = 10, LEAST_HEIGHT = 40 };

struct _TtTimelinePanel {
    TtView parent;
    // From the template.
    GtkWidget *overlay, *tools, *zoom_to_range;
    GtkToggleButton *shown, *detailed, *compare;
    GtkImage *arrow;
    GtkLabel *status;

    GtkPaned *paned;
    TtStripCanvas *canvas;
    GCancellable *job;
    TtSession *session;    // The whole one that the canvas has, or is about to get.
    gboolean afresh;       // It is no mere newer snapshot.
    gboolean awaits_range; // To compare with the baseline.
};

typedef struct {
    TtSession *session;
    gboolean detailed;
} Request;

G_DEFINE_FINAL_TYPE(TtTimelinePanel, tt_timeline_panel, TT_TYPE_VIEW)

static TtState *state_of(TtTimelinePanel *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static void fit_height(TtTimelinePanel *self) {
    GtkRoot *root = gtk_widget_get_root(GTK_WIDGET(self));
    gboolean is_dragged;
    int width, height = 0;
    g_object_get(self->paned, "position-set", &is_dragged, NULL);
    if (root)
        gtk_window_get_default_size(GTK_WINDOW(root), &width, &height);
    if (root && gtk_widget_get_height(GTK_WIDGET(root)) > 0)
        height = gtk_widget_get_height(GTK_WIDGET(root));
    int most =
        height / (gtk_toggle_button_get_active(self->detailed) ? DETAILED_PARTS : USUAL_PARTS);
    // A recording's rows come and go, and the views below are not to jump with them.
    if (tt_state_get_input_paths(state_of(self)))
        most = MIN(most, tt_strip_canvas_get_whole_height(self->canvas));
    else if (!gtk_toggle_button_get_active(self->detailed))
        most = height / RECORDING_PARTS;
    int wanted = is_dragged ? 0 : most;
    gtk_widget_set_size_request(self->overlay, -1, MAX(wanted, LEAST_HEIGHT));
}

static void free_request(gpointer data) {
    g_autofree Request *request = data;
    tt_session_unref(request->session);
}

static gpointer make_model(gpointer input, GCancellable *cancellable, GError **error) {
    const Request *request = input;
    return tt_strip_model_new(request->session, request->detailed);
}

static void show_model(gpointer owner, gpointer result, const GError *error) {
    TtTimelinePanel *self = owner;
    tt_strip_canvas_set(self->canvas, result, gtk_toggle_button_get_active(self->detailed),
                        !self->afresh);
    self->afresh = FALSE;
}

static void start_model(TtTimelinePanel *self) {
    static const TtJob job = {make_model, show_model, free_request,
                              (GDestroyNotify)tt_strip_model_free};
    if (!self->session || !gtk_toggle_button_get_active(self->shown))
        return;
    Request request = {tt_session_ref(self->session), gtk_toggle_button_get_active(self->detailed)};
    tt_state_run(state_of(self), &job, g_memdup2(&request, sizeof request), self, &self->job);
}

// Empty for the whole run.
static TtInterval chosen_range(TtTimelinePanel *self) {
    const TtFilter *filter = tt_state_get_filter(state_of(self));
    gboolean has_range =
        tt_filter_has_range(filter) && tt_time_range_check(self->session, filter->range, NULL);
    return has_range ? tt_timeline_snap(self->session, filter->range) : (TtInterval){0};
}

static char *describe_status(TtTimelinePanel *self) {
    if (!tt_timeline_exists(self->session))
        return g_strdup(_("Only the slowest calls are known, so a gap is not idle time."));
    if (self->awaits_range)
        return g_strdup(_("Drag over a second range to compare it with the baseline."));
    gint64 step = tt_timeline_snap_step(self->session);
    g_autofree char *time = tt_units_nanoseconds((double)step);
    g_autofree char *snap =
        step > 0 ? g_strdup_printf(_("Ranges snap to steps of about %s."), time) : NULL;
    g_autofree char *summed = tt_units_nanoseconds((double)self->session->info.timeline.step);
    g_autofree char *coarse = self->session->info.timeline.step > 0
                                  ? g_strdup_printf(_("Samples are summed over %s."), summed)
                                  : NULL;
    return g_strchug(g_strjoin(
        " ", tt_interval_length(chosen_range(self)) > 0 ? "" : _("Drag to select a range."),
        snap ? snap : "", coarse, NULL));
}

static void show_controls(TtTimelinePanel *self) {
    gboolean has_range = tt_interval_length(chosen_range(self)) > 0;
    gboolean compares = tt_interval_length(tt_state_get_baseline_range(state_of(self))) > 0;
    self->awaits_range &= compares;
    g_autofree char *status = describe_status(self);
    gtk_label_set_text(self->status, status);
    gtk_toggle_button_set_active(self->compare, compares);
    gtk_widget_set_sensitive(GTK_WIDGET(self->compare), has_range || compares);
    gtk_widget_set_sensitive(self->zoom_to_range, has_range);
}

static void update(TtView *view, TtChanges changes) {
    TtTimelinePanel *self = TT_TIMELINE_PANEL(view);
    TtState *state = state_of(self);
    if (tt_state_get_whole(state) != self->session) {
        self->afresh |= (changes & TT_CHANGE_SUBJECT) != 0;
        g_clear_pointer(&self->session, tt_session_unref);
        self->session = tt_session_ref(tt_state_get_whole(state));
        start_model(self);
    }
    TtInterval range = chosen_range(self);
    if (self->awaits_range && tt_interval_length(range) > 0 &&
        !tt_interval_equal(range, tt_state_get_baseline_range(state))) {
        self->awaits_range = FALSE;
        tt_state_show_view(state, "compare");
    }
    if (changes & (TT_CHANGE_SESSION | TT_CHANGE_SELECTION | TT_CHANGE_BASELINE)) {
        tt_strip_canvas_follow_state(self->canvas);
        show_controls(self);
    }
}

// A view that is hidden gets no updates.
static void on_state_changed(TtTimelinePanel *self) {
    const TtSession *whole = tt_state_get_whole(state_of(self));
    gtk_widget_set_visible(GTK_WIDGET(self),
                           whole && (tt_timeline_exists(whole) || whole->slow_calls->len > 0));
}

static void on_show_call(TtTimelinePanel *self, const TtSession *session, const TtSlowCall *call) {
    gtk_toggle_button_set_active(self->shown, TRUE);
    gtk_toggle_button_set_active(self->detailed, TRUE);
    tt_strip_canvas_show(
        self->canvas, (TtInterval){call->start, tt_figure_add(call->start, call->duration)},
        call->thread == TT_NO_ID ? 0 : g_array_index(session->threads, TtThread, call->thread).tid);
}

static void on_shown(TtTimelinePanel *self) {
    gboolean is_shown = gtk_toggle_button_get_active(self->shown);
    gtk_image_set_from_icon_name(self->arrow, is_shown ? "pan-down-symbolic" : "pan-end-symbolic");
    gtk_widget_set_visible(self->overlay, is_shown);
    gtk_widget_set_visible(self->tools, is_shown);
    gtk_paned_set_position(self->paned, -1);
    start_model(self);
}

static void on_compare(TtTimelinePanel *self) {
    self->awaits_range = tt_interval_length(tt_state_get_baseline_range(state_of(self))) <= 0;
    if (self->awaits_range)
        tt_state_set_baseline_range(state_of(self), chosen_range(self));
    else
        tt_state_set_baseline(state_of(self), NULL);
}

static void zoom(GtkWidget *widget, const char *name, GVariant *parameter) {
    tt_canvas_zoom(TT_CANVAS(TT_TIMELINE_PANEL(widget)->canvas),
                   pow(2, g_variant_get_int32(parameter)));
}

static void on_zoom_to_range(TtTimelinePanel *self) {
    tt_strip_canvas_show(self->canvas, chosen_range(self), 0);
}

static void on_show_all(TtTimelinePanel *self) {
    tt_strip_canvas_show(self->canvas, (TtInterval){0, TT_TIMELINE_LIMIT}, 0);
}

void tt_timeline_panel_attach(GtkPaned *paned, TtState *state) {
    TtTimelinePanel *self = g_object_new(TT_TYPE_TIMELINE_PANEL, "state", state, NULL);
    self->paned = paned;
    self->canvas = tt_strip_canvas_new(state);
    tt_controls_name(self->canvas, "timeline", _("Timeline of the threads"));
    gtk_overlay_set_child(GTK_OVERLAY(self->overlay), GTK_WIDGET(self->canvas));
    for (GtkOrientation way = GTK_ORIENTATION_HORIZONTAL; way <= GTK_ORIENTATION_VERTICAL; way++)
        tt_controls_add_scroll_bar(self->overlay, way,
                                   tt_strip_canvas_get_adjustment(self->canvas, way));
    gtk_paned_set_start_child(paned, GTK_WIDGET(self));
    g_signal_connect_object(self->canvas, "rows-changed", G_CALLBACK(fit_height), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(paned, "notify::position-set", G_CALLBACK(fit_height), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(state, "changed", G_CALLBACK(on_state_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(state, "show-call", G_CALLBACK(on_show_call), self, G_CONNECT_SWAPPED);
    g_settings_bind(tt_settings_get(), "show-timeline", self->shown, "active",
                    G_SETTINGS_BIND_DEFAULT);
    on_state_changed(self);
}

static void dispose(GObject *object) {
    TtTimelinePanel *self = TT_TIMELINE_PANEL(object);
    tt_job_cancel(&self->job);
    g_signal_handlers_disconnect_by_data(state_of(self), self);
    g_clear_pointer(&self->session, tt_session_unref);
    G_OBJECT_CLASS(tt_timeline_panel_parent_class)->dispose(object);
}

static void tt_timeline_panel_class_init(TtTimelinePanelClass *class) {
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
    gtk_widget_class_set_template_from_resource(widget,
                                                TT_RESOURCES "/views/timeline/timeline-panel.ui");
    gtk_widget_class_bind_template_child(widget, TtTimelinePanel, overlay);
    gtk_widget_class_bind_template_child(widget, TtTimelinePanel, tools);
    gtk_widget_class_bind_template_child(widget, TtTimelinePanel, zoom_to_range);
    gtk_widget_class_bind_template_child(widget, TtTimelinePanel, shown);
    gtk_widget_class_bind_template_child(widget, TtTimelinePanel, detailed);
    gtk_widget_class_bind_template_child(widget, TtTimelinePanel, compare);
    gtk_widget_class_bind_template_child(widget, TtTimelinePanel, arrow);
    gtk_widget_class_bind_template_child(widget, TtTimelinePanel, status);
    gtk_widget_class_bind_template_callback(widget, on_shown);
    gtk_widget_class_bind_template_callback(widget, start_model);
    gtk_widget_class_bind_template_callback(widget, on_compare);
    gtk_widget_class_bind_template_callback(widget, on_zoom_to_range);
    gtk_widget_class_bind_template_callback(widget, on_show_all);
    gtk_widget_class_install_action(widget, "strip.zoom", "i", zoom);
}

static void tt_timeline_panel_init(TtTimelinePanel *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_controls_complete(GTK_WIDGET(self));
}
