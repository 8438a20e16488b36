#include "ui/views/durations/durations-view.h"

#include "data/presentation/units.h"
#include "ui/presentation/describe.h"
#include "ui/views/durations/histogram-canvas.h"
#include "ui/views/timeline/slow-calls.h"
#include "ui/views/timeline/timeline-canvas.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/pane.h"

#include <glib/gi18n.h>

struct _TtDurationsView {
    TtView parent;
    // From the template.
    TtHistogramCanvas *histogram;
    TtTimelineCanvas *timeline;
    TtPane *pane, *histogram_pane, *timeline_pane;
    GtkWidget *charts, *show_timeline, *by_time, *zoom_buttons, *overlay, *wrappers, *only_selected,
        *table_bin;
    GtkWidget *caption, *least, *median, *p90, *p99, *most;
    TtTable *table;
    // Owned.
    GCancellable *job;

    gboolean settled;
    gboolean afresh; // The next timeline starts without the zoom of the one on view.
};

G_DEFINE_FINAL_TYPE(TtDurationsView, tt_durations_view, TT_TYPE_VIEW)

static TtState *state_of(TtDurationsView *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static const TtSession *session_of(TtDurationsView *self) {
    return tt_state_get_session(state_of(self));
}

static gboolean is_active(GtkWidget *button) {
    gboolean active;
    g_object_get(button, "active", &active, NULL);
    return active;
}

static void set_time(TtDurationsView *self, GtkWidget *label, gint64 time) {
    g_autofree char *text = tt_units_time(&session_of(self)->info, tt_figure_value(time));
    gtk_label_set_text(GTK_LABEL(label), text);
}

static char *caption_for(const TtSession *session, const TtDurations *durations) {
    gint64 calls = tt_session_function(session, durations->function)->calls;
    g_autofree char *name = tt_describe_name(session, durations->function);
    g_autofree char *all = tt_describe_calls(tt_figure_value(calls));
    g_autofree char *timed = tt_units_count((double)durations->timed);
    if (durations->timed >= calls)
        return g_strdup_printf("%s · %s", name, all);
    // Translators: a function, "1,200 calls", and how many of them were timed.
    return g_strdup_printf(_("%s · %s, estimated from the %s timed"), name, all, timed);
}

static void show_histogram(TtDurationsView *self) {
    const TtSession *session = session_of(self);
    TtId function = tt_state_get_selection(state_of(self));
    const TtDurations *durations =
        function != TT_NO_ID ? tt_session_durations(session, function) : NULL;
    if (!durations || durations->bucket_count == 0) {
        tt_pane_explain(
            self->histogram_pane, NULL,
            function == TT_NO_ID ? _("No Function Selected") : _("No Timed Calls"),
            function == TT_NO_ID ? _("Select a function to see how long its calls took.")
            : session->info.times_sampled
                ? _("No call of this function was timed from start to end. If its calls are short "
                    "and frequent, name it under Time These Functions when you profile.")
                : _("No call of this function was timed from start to end."),
            NULL, NULL);
        return;
    }
    tt_pane_show_content(self->histogram_pane);
    tt_histogram_canvas_set(self->histogram, session, durations, is_active(self->by_time));
    g_autofree char *caption = caption_for(session, durations);
    gtk_label_set_text(GTK_LABEL(self->caption), caption);
    set_time(self, self->least, durations->min);
    set_time(self, self->median, tt_histogram_canvas_percentile(self->histogram, 0.5));
    set_time(self, self->p90, tt_histogram_canvas_percentile(self->histogram, 0.9));
    set_time(self, self->p99, tt_histogram_canvas_percentile(self->histogram, 0.99));
    set_time(self, self->most, durations->max);
}

static void show_table(TtDurationsView *self, gboolean keep_place) {
    TtId function =
        is_active(self->only_selected) ? tt_state_get_selection(state_of(self)) : TT_NO_ID;
    TtSlowCalls *rows = tt_slow_calls_new(session_of(self), function,
                                          function != TT_NO_ID || is_active(self->wrappers));
    tt_table_set_placeholder(self->table, function != TT_NO_ID
                                              ? _("No call of this function was among the slowest.")
                                              : _("No slow calls to show."));
    tt_table_set_rows(self->table, rows->session, rows, (GDestroyNotify)tt_slow_calls_free,
                      rows->calls->len, keep_place);
}

static void mark_selection(TtDurationsView *self) {
    const TtSession *shown = tt_timeline_canvas_get_session(self->timeline);
    if (shown)
        tt_timeline_canvas_select(self->timeline, tt_state_find_selection(state_of(self), shown));
}

static gpointer make_timeline(gpointer calls, GCancellable *cancellable, GError **error) {
    return tt_timeline_new(calls);
}

static void show_timeline(gpointer owner, gpointer result, const GError *error) {
    TtDurationsView *self = owner;
    TtCallLanes *timeline = result;
    if (timeline->bars->len > 0)
        tt_pane_show_content(self->timeline_pane);
    else
        tt_pane_explain(self->timeline_pane, NULL, _("No Slow Calls"),
                        _("No call took long enough to be recorded by itself."), NULL, NULL);
    tt_timeline_canvas_set(self->timeline, timeline, !self->afresh);
    self->afresh = FALSE;
    mark_selection(self);
}

static void start_timeline(TtDurationsView *self) {
    static const TtJob job = {make_timeline, show_timeline, (GDestroyNotify)tt_slow_calls_free,
                              (GDestroyNotify)tt_timeline_free};
    tt_state_run(state_of(self), &job,
                 tt_slow_calls_new(session_of(self), TT_NO_ID, is_active(self->wrappers)), self,
                 &self->job);
}

static const char *lack(TtDurationsView *self) {
    const TtSession *whole = tt_state_get_whole(state_of(self));
    if (whole->durations->len > 0 || whole->slow_calls->len > 0)
        return _("The durations of single calls are kept for whole functions, and do not apply to "
                 "what is left after filtering. Remove the filter to see them.");
    if (g_str_equal(whole->info.unit, TT_UNIT_SAMPLES) ||
        g_strcmp0(whole->info.method, "sample") == 0)
        return _("Sampling does not see where a call starts and ends. Profile the program with "
                 "hooks or patching to time single calls.");
    if (whole->info.method)
        return _("No call has been timed from start to end. To time short and frequent calls, name "
                 "their functions under Time These Functions when you profile.");
    return _("This file holds only sums. Profile the program with Ticktree to see histograms, the "
             "slowest calls and a timeline.");
}

static void update(TtView *view, TtChanges changes) {
    TtDurationsView *self = TT_DURATIONS_VIEW(view);
    const TtSession *session = session_of(self);
    if (session->durations->len == 0 && session->slow_calls->len == 0)
        tt_pane_explain(self->pane, "alarm-symbolic", _("No Single Calls"), lack(self), NULL, NULL);
    else
        tt_pane_show_content(self->pane);
    tt_controls_ensure_selection(state_of(self), &self->settled);
    self->afresh |= (changes & TT_CHANGE_SUBJECT) != 0;
    if (changes & TT_CHANGE_SESSION)
        start_timeline(self);
    if (changes & TT_CHANGE_SESSION ||
        (changes & TT_CHANGE_SELECTION && is_active(self->only_selected)))
        show_table(self, !(changes & (TT_CHANGE_SUBJECT | TT_CHANGE_SELECTION)));
    if (changes & (TT_CHANGE_SESSION | TT_CHANGE_SELECTION)) {
        show_histogram(self);
        mark_selection(self);
    }
}

// The table and the timeline may each be a snapshot behind the state.
static TtId current_function(TtDurationsView *self, const TtSession *session, TtId call) {
    return tt_state_follow(state_of(self), session, tt_slow_call(session, call)->function);
}

static void show_row(TtDurationsView *self, guint row, gboolean fill) {
    const TtSlowCalls *rows = tt_table_get_data(self->table);
    const TtSession *shown = tt_timeline_canvas_get_session(self->timeline);
    TtId call = g_array_index(rows->calls, TtId, row);
    TtId same = shown ? tt_slow_calls_follow(rows->session, call, shown) : TT_NO_ID;
    if (same != TT_NO_ID)
        tt_timeline_canvas_show_call(self->timeline, same, fill);
    tt_state_select(state_of(self), current_function(self, rows->session, call));
}

static void on_row_selected(TtDurationsView *self, guint row) {
    show_row(self, row, FALSE);
}

static void on_row_activated(TtDurationsView *self, guint row) {
    g_object_set(self->show_timeline, "active", TRUE, NULL);
    show_row(self, row, TRUE);
}

static void on_activated(TtDurationsView *self, guint call) {
    const TtSession *shown = tt_timeline_canvas_get_session(self->timeline);
    const TtSlowCalls *rows = tt_table_get_data(self->table);
    TtId same = rows ? tt_slow_calls_follow(shown, call, rows->session) : TT_NO_ID;
    for (guint row = 0; same != TT_NO_ID && row < rows->calls->len; row++)
        if (g_array_index(rows->calls, TtId, row) == same)
            tt_table_select(self->table, row);
    tt_state_select(state_of(self), current_function(self, shown, call));
}

static void on_menu(TtDurationsView *self, guint call, double x, double y) {
    TtId function = current_function(self, tt_timeline_canvas_get_session(self->timeline), call);
    tt_view_popup_function_menu(GTK_WIDGET(self->timeline), state_of(self), function, x, y, NULL);
}

static void on_chart(TtDurationsView *self) {
    gboolean timeline = is_active(self->show_timeline);
    gtk_stack_set_visible_child(GTK_STACK(self->charts),
                                GTK_WIDGET(timeline ? self->timeline_pane : self->histogram_pane));
    gtk_widget_set_visible(self->zoom_buttons, timeline);
    gtk_widget_set_visible(self->by_time, !timeline);
}

static void on_filter(TtDurationsView *self) {
    show_table(self, FALSE);
    start_timeline(self);
}

static void zoom(GtkWidget *widget, const char *name, GVariant *parameter) {
    tt_canvas_zoom(TT_CANVAS(TT_DURATIONS_VIEW(widget)->timeline),
                   pow(2, g_variant_get_int32(parameter)));
}

static void fit(GtkWidget *widget, const char *name, GVariant *parameter) {
    tt_timeline_canvas_fit(TT_DURATIONS_VIEW(widget)->timeline);
}

static void constructed(GObject *object) {
    TtDurationsView *self = TT_DURATIONS_VIEW(object);
    G_OBJECT_CLASS(tt_durations_view_parent_class)->constructed(object);
    self->table = TT_TABLE(tt_table_new(state_of(self), &tt_slow_calls_table));
    adw_bin_set_child(ADW_BIN(self->table_bin), GTK_WIDGET(self->table));
    g_signal_connect_swapped(self->table, "row-selected", G_CALLBACK(on_row_selected), self);
    g_signal_connect_swapped(self->table, "row-activated", G_CALLBACK(on_row_activated), self);
}

static void dispose(GObject *object) {
    tt_job_cancel(&TT_DURATIONS_VIEW(object)->job);
    G_OBJECT_CLASS(tt_durations_view_parent_class)->dispose(object);
}

static void tt_durations_view_class_init(TtDurationsViewClass *class) {
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
    g_type_ensure(TT_TYPE_HISTOGRAM_CANVAS);
    g_type_ensure(TT_TYPE_TIMELINE_CANVAS);
    g_type_ensure(TT_TYPE_PANE);
    gtk_widget_class_set_template_from_resource(widget,
                                                TT_RESOURCES "/views/durations/durations-view.ui");
    gtk_widget_class_bind_template_child(widget, TtDurationsView, histogram);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, timeline);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, pane);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, histogram_pane);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, timeline_pane);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, charts);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, show_timeline);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, by_time);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, zoom_buttons);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, overlay);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, wrappers);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, only_selected);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, table_bin);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, caption);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, least);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, median);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, p90);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, p99);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, most);
    gtk_widget_class_bind_template_callback(widget, on_activated);
    gtk_widget_class_bind_template_callback(widget, on_menu);
    gtk_widget_class_bind_template_callback(widget, on_chart);
    gtk_widget_class_bind_template_callback(widget, on_filter);
    gtk_widget_class_bind_template_callback(widget, show_histogram);
    gtk_widget_class_install_action(widget, "calls.zoom", "i", zoom);
    gtk_widget_class_install_action(widget, "calls.fit", NULL, fit);
}

static void tt_durations_view_init(TtDurationsView *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_controls_complete(GTK_WIDGET(self));
    for (GtkOrientation way = GTK_ORIENTATION_HORIZONTAL; way <= GTK_ORIENTATION_VERTICAL; way++)
        tt_controls_add_scroll_bar(self->overlay, way,
                                   tt_timeline_canvas_get_adjustment(self->timeline, way));
}
