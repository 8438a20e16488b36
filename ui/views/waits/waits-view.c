#include "ui/views/waits/waits-view.h"

#include "data/analysis/waits/wait-words.h"
#include "ui/views/waits/process-table.h"
#include "ui/views/waits/wait-tables.h"
#include "ui/widgets/pane.h"

#include <glib/gi18n.h>

struct _TtWaitsView {
    TtView parent;
    // From the template.
    GtkToggleButton *show_blocking, *show_idle, *show_processes;
    GtkWidget *summary, *pages, *waits_bin, *details_bin, *processes_bin;
    TtPane *pane;
    TtTable *waits, *details, *processes;
    // Owned.
    GCancellable *job;
    TtWaitList **list;
    char *chosen;       // What tells the selected wait in the next snapshot too.
    GHashTable *closed; // Processes.

    gboolean afresh; // The next list is of another profile.
};

G_DEFINE_FINAL_TYPE(TtWaitsView, tt_waits_view, TT_TYPE_VIEW)

static TtState *state_of(TtWaitsView *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static char *identify(const TtWaitList *list, const TtWaitRow *row) {
    g_autofree char *place = tt_wait_place_text(list, row->place, G_MAXUINT);
    return g_strdup_printf("%u %s\n%s", row->kind, row->target ? row->target : "",
                           place ? place : "");
}

static void choose(TtWaitsView *self, const TtWaitList *list, const TtWaitRow *row) {
    g_free(self->chosen);
    self->chosen = row ? identify(list, row) : NULL;
}

static void show_details(TtWaitsView *self, guint row) {
    const TtWaitRows *rows = tt_table_get_data(self->waits);
    TtWaitDetails *details = tt_wait_details_new(rows, row);
    tt_table_set_rows(self->details, (*rows->list)->session, details, tt_wait_details_free,
                      details->lines->len, TRUE);
}

static void on_wait_selected(TtWaitsView *self, guint row) {
    const TtWaitRows *rows = tt_table_get_data(self->waits);
    choose(self, *rows->list, tt_wait_rows_at(rows, row));
    show_details(self, row);
}

static void on_rows_shown(TtWaitsView *self) {
    const TtWaitRows *rows = tt_table_get_data(self->waits);
    guint found = 0;
    if (!rows || rows->count == 0)
        return;
    for (guint row = 0; self->chosen && row < rows->count; row++) {
        g_autofree char *identity = identify(*rows->list, tt_wait_rows_at(rows, row));
        if (g_str_equal(identity, self->chosen)) {
            found = row;
            break;
        }
    }
    tt_table_mark(self->waits, found);
    show_details(self, found);
}

static void show_frame(TtWaitsView *self, const TtSession *session, TtId id) {
    const TtWaitFrame *frame = id == TT_NO_ID ? NULL : tt_wait_frame(session, id);
    TtId function = frame ? tt_state_follow(state_of(self), session, frame->function) : TT_NO_ID;
    if (function != TT_NO_ID && frame->file)
        tt_state_show_source(state_of(self), function, frame->file, frame->line);
}

static void on_wait_activated(TtWaitsView *self, guint row) {
    const TtWaitRows *rows = tt_table_get_data(self->waits);
    show_frame(self, (*rows->list)->session, tt_wait_rows_at(rows, row)->place.caller);
}

static void on_detail_activated(TtWaitsView *self, guint row) {
    const TtWaitDetails *details = tt_table_get_data(self->details);
    show_frame(self, (*details->list)->session,
               g_array_index(details->lines, TtWaitDetail, row).frame);
}

static void show_waits(TtWaitsView *self, gboolean keep_place) {
    const TtWaitList *list = *self->list;
    gboolean idle = gtk_toggle_button_get_active(self->show_idle);
    guint count = idle ? list->rows->len - list->blocking : list->blocking;
    if (list->rows->len == 0)
        tt_pane_explain(self->pane, "alarm-symbolic", _("No Waits"),
                        tt_wait_list_explain_emptiness(list), NULL, NULL);
    else if (count == 0)
        tt_pane_explain(self->pane, NULL, idle ? _("No Idle Threads") : _("No Work Was Held Up"),
                        idle ? _("Every wait held work up.")
                             : _("The only threads that waited had no work."),
                        NULL, NULL);
    else
        tt_pane_show_content(self->pane);
    tt_table_set_rows(self->waits, list->session,
                      tt_wait_rows_new(self->list, idle ? list->blocking : 0, count),
                      tt_wait_rows_free, count, keep_place);
}

static gpointer make_list(gpointer session, GCancellable *cancellable, GError **error) {
    return tt_wait_list_box_new(session);
}

// A new profile opens on the wait that its summary is about.
static void take_list(gpointer owner, gpointer result, const GError *error) {
    TtWaitsView *self = owner;
    gboolean afresh = self->afresh;
    self->afresh = FALSE;
    g_clear_pointer(&self->list, tt_wait_list_box_release);
    self->list = result;
    const TtWaitList *list = *self->list;
    g_auto(TtWaitSummary) summary;
    gtk_widget_set_visible(self->summary, tt_wait_summary_init(&summary, list));
    gtk_label_set_text(GTK_LABEL(self->summary), summary.text);
    if (afresh) {
        const TtWaitRow *row = summary.row == TT_NO_ID ? NULL : tt_wait_list_row(list, summary.row);
        choose(self, list, row);
        if (!gtk_toggle_button_get_active(self->show_processes))
            gtk_toggle_button_set_active(
                row && row->is_idle ? self->show_idle : self->show_blocking, TRUE);
    }
    show_waits(self, !afresh);
}

static void show_processes(TtWaitsView *self) {
    tt_processes_table_fill(self->processes, tt_state_get_session(state_of(self)), self->closed,
                            TRUE);
}

static void on_process_expanded(TtWaitsView *self, guint row, gboolean open) {
    const TtSession *session;
    gpointer key = GUINT_TO_POINTER(tt_processes_table_process(self->processes, row, &session) + 1);
    if (open)
        g_hash_table_remove(self->closed, key);
    else
        g_hash_table_add(self->closed, key);
    show_processes(self);
    tt_table_mark(self->processes, row);
}

static void on_process_activated(TtWaitsView *self, guint row) {
    const TtSession *session;
    TtId process = tt_processes_table_process(self->processes, row, &session);
    tt_state_add_filter(state_of(self), TT_FILTER_BY_PROCESS, session, process);
}

static void on_page(TtWaitsView *self, GtkToggleButton *button) {
    if (!gtk_toggle_button_get_active(button))
        return;
    gtk_stack_set_visible_child(GTK_STACK(self->pages), button == self->show_processes
                                                            ? self->processes_bin
                                                            : GTK_WIDGET(self->pane));
    if (self->list && button != self->show_processes)
        show_waits(self, FALSE);
}

static void update(TtView *view, TtChanges changes) {
    static const TtJob job = {make_list, take_list, (GDestroyNotify)tt_session_unref,
                              tt_wait_list_box_release};
    TtWaitsView *self = TT_WAITS_VIEW(view);
    if (!(changes & TT_CHANGE_SESSION))
        return;
    self->afresh |= (changes & TT_CHANGE_SUBJECT) != 0;
    if (changes & TT_CHANGE_SUBJECT)
        g_hash_table_remove_all(self->closed);
    tt_state_run(state_of(self), &job, tt_session_ref(tt_state_get_session(state_of(self))), self,
                 &self->job);
    show_processes(self);
}

static TtTable *add_table(TtWaitsView *self, GtkWidget *bin, const TtTableSpec *spec,
                          void (*activate)(TtWaitsView *self, guint row)) {
    GtkWidget *table = tt_table_new(state_of(self), spec);
    adw_bin_set_child(ADW_BIN(bin), table);
    g_signal_connect_swapped(table, "row-activated", G_CALLBACK(activate), self);
    return TT_TABLE(table);
}

static void constructed(GObject *object) {
    TtWaitsView *self = TT_WAITS_VIEW(object);
    G_OBJECT_CLASS(tt_waits_view_parent_class)->constructed(object);
    self->waits = add_table(self, self->waits_bin, &tt_waits_table, on_wait_activated);
    self->details = add_table(self, self->details_bin, &tt_wait_details_table, on_detail_activated);
    self->processes =
        add_table(self, self->processes_bin, &tt_processes_table, on_process_activated);
    tt_table_set_placeholder(self->details, _("This wait has no call path."));
    tt_table_set_placeholder(self->processes, _("This profile names no processes."));
    g_signal_connect_swapped(self->waits, "row-selected", G_CALLBACK(on_wait_selected), self);
    g_signal_connect_swapped(self->waits, "rows-shown", G_CALLBACK(on_rows_shown), self);
    g_signal_connect_swapped(self->processes, "row-expanded", G_CALLBACK(on_process_expanded),
                             self);
    g_signal_connect_swapped(self->processes, "sort-changed", G_CALLBACK(show_processes), self);
}

static void dispose(GObject *object) {
    tt_job_cancel(&TT_WAITS_VIEW(object)->job);
    G_OBJECT_CLASS(tt_waits_view_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
    TtWaitsView *self = TT_WAITS_VIEW(object);
    g_clear_pointer(&self->list, tt_wait_list_box_release);
    g_hash_table_unref(self->closed);
    g_free(self->chosen);
    G_OBJECT_CLASS(tt_waits_view_parent_class)->finalize(object);
}

static void tt_waits_view_class_init(TtWaitsViewClass *class) {
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    TT_VIEW_CLASS(class)->update = update;
    g_type_ensure(TT_TYPE_PANE);
    gtk_widget_class_set_template_from_resource(widget, TT_RESOURCES "/views/waits/waits-view.ui");
    gtk_widget_class_bind_template_child(widget, TtWaitsView, show_blocking);
    gtk_widget_class_bind_template_child(widget, TtWaitsView, show_idle);
    gtk_widget_class_bind_template_child(widget, TtWaitsView, show_processes);
    gtk_widget_class_bind_template_child(widget, TtWaitsView, summary);
    gtk_widget_class_bind_template_child(widget, TtWaitsView, pages);
    gtk_widget_class_bind_template_child(widget, TtWaitsView, pane);
    gtk_widget_class_bind_template_child(widget, TtWaitsView, waits_bin);
    gtk_widget_class_bind_template_child(widget, TtWaitsView, details_bin);
    gtk_widget_class_bind_template_child(widget, TtWaitsView, processes_bin);
    gtk_widget_class_bind_template_callback(widget, on_page);
}

static void tt_waits_view_init(TtWaitsView *self) {
    self->closed = g_hash_table_new(NULL, NULL);
    gtk_widget_init_template(GTK_WIDGET(self));
}
