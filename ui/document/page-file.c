// Loads a tab from files, and watches them.
#include "ui/document/page-private.h"

#include "data/util/error.h"
#include "ui/dialogs/message.h"
#include "ui/document/recent.h"

#include <glib/gi18n.h>

enum { PROGRESS_MS = 100, MOST_WATCHED = 16 };

void tt_page_stop_loading(TtPage *self) {
    tt_job_cancel(&self->job);
    g_clear_pointer(&self->loading, tt_loading_unref);
    g_clear_handle_id(&self->progress_timer, g_source_remove);
}

void tt_page_cancel_reload(TtPage *self) {
    tt_page_stop_loading(self);
    gtk_stack_set_visible_child(self->stack, GTK_WIDGET(self->browser_bin));
    tt_page_emit_changed(self);
}

const TtInputFiles *tt_page_get_source(TtPage *self) {
    return self->source.paths ? &self->source : NULL;
}

static void on_file_changed(TtPage *self, GFile *file, GFile *other, GFileMonitorEvent event) {
    if (event == G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT)
        gtk_widget_show(GTK_WIDGET(self->changed_bar));
}

static void watch(TtPage *self) {
    g_ptr_array_set_size(self->monitors, 0);
    for (char **path = self->source.paths; *path && self->monitors->len < MOST_WATCHED; path++) {
        g_autoptr(GFile) file = g_file_new_for_path(*path);
        GFileMonitor *monitor = g_file_monitor_file(file, G_FILE_MONITOR_NONE, NULL, NULL);
        if (!monitor)
            continue;
        g_signal_connect_object(monitor, "changed", G_CALLBACK(on_file_changed), self,
                                G_CONNECT_SWAPPED);
        g_ptr_array_add(self->monitors, monitor);
    }
}

static void show_error(TtPage *self, const GError *error) {
    if (tt_state_get_session(self->state)) {
        tt_page_cancel_reload(self);
        tt_message_show(GTK_WIDGET(self), _("Could Not Reload the Profile"), error->message);
        return;
    }
    tt_page_show_failure(self, _("Could Not Open the Profile"), error->message);
    gtk_widget_set_visible(self->separate_button, self->source.paths[1] != NULL);
    gtk_widget_set_visible(
        self->symbols_button,
        self->source.symbols ||
            (!self->source.event && g_error_matches(error, TT_ERROR, TT_ERROR_USAGE)));
    tt_page_emit_changed(self);
}

static void loaded(gpointer owner, gpointer result, const GError *error) {
    TtPage *self = owner;
    g_autoptr(TtSession) session = result;
    tt_page_stop_loading(self);
    if (!self->source.paths[1])
        (session ? tt_recent_add : tt_recent_remove)(self->source.paths[0]);
    if (!session) {
        show_error(self, error);
        return;
    }
    if (!tt_state_get_whole(self->state))
        tt_state_set_event(self->state, self->source.event);
    tt_state_set_session(self->state, session, tt_state_get_whole(self->state) != NULL);
}

static gboolean show_progress(gpointer data) {
    TtPage *self = data;
    double fraction = tt_loading_get_progress(self->loading);
    if (fraction > 0)
        gtk_progress_bar_set_fraction(self->progress, fraction);
    else
        gtk_progress_bar_pulse(self->progress);
    tt_page_show_waiting(self, _("Opening the Profile"), self->title);
    return G_SOURCE_CONTINUE;
}

void tt_page_load(TtPage *self, const TtInputFiles *source) {
    static const TtJob job = {tt_loading_run, loaded, (GDestroyNotify)tt_loading_unref,
                              (GDestroyNotify)tt_session_unref};
    TtInputFiles copy;
    tt_input_files_copy(&copy, source);
    tt_input_files_clear(&self->source);
    self->source = copy;
    tt_state_set_input_paths(self->state, copy.paths);

    tt_page_stop_loading(self);
    self->loading = tt_loading_new(&copy);
    tt_state_run(self->state, &job, tt_loading_ref(self->loading), self, &self->job);
    self->progress_timer = g_timeout_add(PROGRESS_MS, show_progress, self);
    gtk_widget_hide(GTK_WIDGET(self->changed_bar));
    watch(self);

    g_autofree char *title = tt_input_files_title(&copy);
    g_autofree char *folder = tt_input_files_folder(&copy);
    tt_page_set_titles(self, title, folder);
    if (!tt_state_get_session(self->state))
        show_progress(self);
}
