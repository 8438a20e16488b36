// Fills a tab from a program that it launches or attaches to.
#include "ui/document/page-private.h"

#include <glib/gi18n.h>

enum { LOW_WINDOW = 720, LOW_TERMINAL = 48, TALL_TERMINAL = 100 }; // Pixels.

TtRun *tt_page_get_run(TtPage *self) {
    return self->panel ? tt_run_panel_get_run(self->panel) : NULL;
}

gboolean tt_page_is_recording(TtPage *self) {
    return self->panel && tt_run_get_info(tt_page_get_run(self))->phase == TT_RUN_RECORDING;
}

gboolean tt_page_has_program(TtPage *self) {
    return self->panel && tt_run_info_has_program(tt_run_get_info(tt_page_get_run(self)));
}

static void on_run_changed(TtPage *self) {
    const TtRunInfo *info = tt_run_get_info(tt_page_get_run(self));
    if (info->phase == TT_RUN_FAILED)
        tt_page_show_failure(
            self, info->attached ? _("Could Not Attach") : _("Could Not Profile the Program"),
            info->failure);
    if (info->preparing && info->phase != TT_RUN_FAILED && !tt_state_get_whole(self->state)) {
        gtk_progress_bar_set_fraction(self->progress, info->prepared);
        tt_page_show_waiting(self, _("Starting…"), info->preparing);
    }
    tt_page_emit_changed(self);
}

// Showing or hiding the terminal gives the panel the height that it asks for. A low window has
// little to spare.
static void size_panel(TtPage *self) {
    GtkWidget *window = GTK_WIDGET(gtk_widget_get_root(GTK_WIDGET(self)));
    gboolean is_low = window && gtk_widget_get_height(window) < LOW_WINDOW;
    gtk_scrolled_window_set_min_content_height(
        GTK_SCROLLED_WINDOW(tt_run_panel_get_terminal(self->panel)),
        is_low ? LOW_TERMINAL : TALL_TERMINAL);
    gtk_paned_set_position(self->paned, -1);
}

void tt_page_record(TtPage *self, GVariant *launch) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TtRunPanel) panel = tt_run_panel_new(self->state, launch, &error);
    if (!panel) {
        tt_page_show_failure(self, _("Could Not Profile the Program"), error->message);
        return;
    }
    self->panel = panel;
    gtk_paned_set_end_child(self->paned, GTK_WIDGET(panel));
    g_signal_connect_object(tt_run_panel_get_terminal(panel), "notify::visible",
                            G_CALLBACK(size_panel), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(tt_page_get_run(self), "changed", G_CALLBACK(on_run_changed), self,
                            G_CONNECT_SWAPPED);
    size_panel(self);
    gtk_progress_bar_pulse(self->progress);
    tt_page_show_waiting(self, _("Starting…"), self->subtitle);
    tt_page_emit_changed(self);
}
