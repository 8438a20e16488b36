#include "ui/views/durations/durations-view.h"

#include "data/presentation/units.h"
#include "ui/presentation/describe.h"
#include "ui/views/durations/histogram-canvas.h"
#include "ui/views/timeline/slow-calls.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/pane.h"

#include <glib/gi18n.h>

struct _TtDurationsView {
    TtView parent;
    // From the template.
    TtHistogramCanvas *histogram;
    TtPane *pane, *histogram_pane;
    GtkWidget *by_time, *wrappers, *only_selected, *table_bin;
    GtkWidget *caption, *least, *median, *p90, *p99, *most;
    TtTable *table;

    gboolean settled;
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
    if (changes & TT_CHANGE_SESSION ||
        (changes & TT_CHANGE_SELECTION && is_active(self->only_selected)))
        show_table(self, !(changes & (TT_CHANGE_SUBJECT | TT_CHANGE_SELECTION)));
    if (changes & (TT_CHANGE_SESSION | TT_CHANGE_SELECTION))
        show_histogram(self);
}

static const TtSlowCall *call_in(const TtSlowCalls *rows, guint row) {
    return tt_slow_call(rows->session, g_array_index(rows->calls, TtId, row));
}

// The table may be a snapshot behind the state.
static void on_row_selected(TtDurationsView *self, guint row) {
    const TtSlowCalls *rows = tt_table_get_data(self->table);
    tt_state_select(state_of(self),
                    tt_state_follow(state_of(self), rows->session, call_in(rows, row)->function));
}

static void on_row_activated(TtDurationsView *self, guint row) {
    const TtSlowCalls *rows = tt_table_get_data(self->table);
    tt_state_show_call(state_of(self), rows->session, call_in(rows, row));
    on_row_selected(self, row);
}

static void on_filter(TtDurationsView *self) {
    show_table(self, FALSE);
}

static void constructed(GObject *object) {
    TtDurationsView *self = TT_DURATIONS_VIEW(object);
    G_OBJECT_CLASS(tt_durations_view_parent_class)->constructed(object);
    self->table = TT_TABLE(tt_table_new(state_of(self), &tt_slow_calls_table));
    adw_bin_set_child(ADW_BIN(self->table_bin), GTK_WIDGET(self->table));
    g_signal_connect_swapped(self->table, "row-selected", G_CALLBACK(on_row_selected), self);
    g_signal_connect_swapped(self->table, "row-activated", G_CALLBACK(on_row_activated), self);
}

static void tt_durations_view_class_init(TtDurationsViewClass *class) {
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->constructed = constructed;
    TT_VIEW_CLASS(class)->update = update;
    g_type_ensure(TT_TYPE_HISTOGRAM_CANVAS);
    g_type_ensure(TT_TYPE_PANE);
    gtk_widget_class_set_template_from_resource(widget,
                                                TT_RESOURCES "/views/durations/durations-view.ui");
    gtk_widget_class_bind_template_child(widget, TtDurationsView, histogram);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, pane);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, histogram_pane);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, by_time);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, wrappers);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, only_selected);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, table_bin);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, caption);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, least);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, median);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, p90);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, p99);
    gtk_widget_class_bind_template_child(widget, TtDurationsView, most);
    gtk_widget_class_bind_template_callback(widget, on_filter);
    gtk_widget_class_bind_template_callback(widget, show_histogram);
}

static void tt_durations_view_init(TtDurationsView *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_controls_complete(GTK_WIDGET(self));
}
