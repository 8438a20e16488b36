// Asks before a tab or the window takes a recording or a running program with it.
#include "ui/window/window-private.h"

#include "ui/document/saving.h"

#include <glib/gi18n.h>

static gboolean has_recording_at_stake(TtPage *page) {
    return tt_page_is_unsaved(page) || tt_page_is_recording(page);
}

static gboolean needs_asking(TtPage *page) {
    return has_recording_at_stake(page) || tt_page_has_program(page);
}

static gboolean close_window(gpointer window) {
    gtk_window_close(window);
    return G_SOURCE_REMOVE;
}

// A table takes GTK some tens of milliseconds to free, so the views go one at a time.
static gboolean take_apart(gpointer page) {
    TtWindow *self = TT_WINDOW(gtk_widget_get_root(page));
    if (!self || !self->tabs)
        return G_SOURCE_REMOVE;
    if (tt_page_get_browser(page) && tt_browser_drop_hidden_view(tt_page_get_browser(page)))
        return G_SOURCE_CONTINUE;
    adw_tab_view_close_page_finish(self->tabs, adw_tab_view_get_page(self->tabs, page), TRUE);
    return G_SOURCE_REMOVE;
}

static void close_gradually(TtPage *page) {
    if (take_apart(page))
        g_idle_add_full(G_PRIORITY_DEFAULT_IDLE, take_apart, g_object_ref(page), g_object_unref);
}

static void finish(TtPage *page, gboolean close) {
    TtWindow *self = TT_WINDOW(gtk_widget_get_root(GTK_WIDGET(page)));
    gboolean closing = self->closing && close;
    self->closing = FALSE;
    if (close && !closing)
        close_gradually(page);
    else
        adw_tab_view_close_page_finish(self->tabs,
                                       adw_tab_view_get_page(self->tabs, GTK_WIDGET(page)), close);
    if (closing) // Later, because GTK 4.8 needs the window until the dialog has gone.
        g_idle_add_full(G_PRIORITY_DEFAULT_IDLE, close_window, g_object_ref(self), g_object_unref);
}

static void on_response(TtPage *page, const char *response) {
    if (g_str_equal(response, "save"))
        tt_saving_save(page, finish);
    else
        finish(page, g_str_equal(response, "discard"));
}

static const char *consequence(TtPage *page) {
    if (!tt_page_is_recording(page) && !tt_page_has_program(page))
        return _("“%s” has not been saved. If you discard it, it is lost.");
    if (tt_run_get_info(tt_page_get_run(page))->attached)
        return _("“%s” is still being recorded. Closing detaches, and the program runs on.");
    return _(
        "“%s” is still running. Closing this tab closes its terminal, which ends most programs.");
}

static void offer_saving(AdwMessageDialog *dialog, TtPage *page) {
    adw_message_dialog_set_heading(dialog, _("Save the Recording?"));
    adw_message_dialog_add_responses(dialog, "discard", _("_Discard"), "save", _("_Save…"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "save", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_response_enabled(dialog, "save", tt_page_get_browser(page) != NULL);
    adw_message_dialog_set_default_response(dialog, "save");
}

static void ask(TtWindow *self, TtPage *page) {
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(
        adw_message_dialog_new(GTK_WINDOW(self), _("Close the Program’s Terminal?"), NULL));
    adw_message_dialog_format_body(dialog, consequence(page), tt_page_get_title(page));
    adw_message_dialog_add_response(dialog, "cancel", _("_Cancel"));
    if (has_recording_at_stake(page))
        offer_saving(dialog, page);
    else
        adw_message_dialog_add_response(dialog, "discard", _("Close _Tab"));
    adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_close_response(dialog, "cancel");
    g_signal_connect_object(dialog, "response", G_CALLBACK(on_response), page, G_CONNECT_SWAPPED);
    gtk_window_present(GTK_WINDOW(dialog));
}

static gboolean on_close_page(TtWindow *self, AdwTabPage *tab) {
    TtPage *page = TT_PAGE(adw_tab_page_get_child(tab));
    if (needs_asking(page)) {
        adw_tab_view_set_selected_page(self->tabs, tab);
        ask(self, page);
    } else {
        close_gradually(page);
    }
    return GDK_EVENT_STOP;
}

static gboolean on_close_request(TtWindow *self) {
    for (int i = 0; i < adw_tab_view_get_n_pages(self->tabs); i++) {
        AdwTabPage *tab = adw_tab_view_get_nth_page(self->tabs, i);
        if (needs_asking(TT_PAGE(adw_tab_page_get_child(tab)))) {
            self->closing = TRUE;
            adw_tab_view_close_page(self->tabs, tab);
            return GDK_EVENT_STOP;
        }
    }
    return GDK_EVENT_PROPAGATE;
}

void tt_window_guard_closing(TtWindow *self) {
    g_signal_connect_swapped(self->tabs, "close-page", G_CALLBACK(on_close_page), self);
    g_signal_connect(self, "close-request", G_CALLBACK(on_close_request), NULL);
}
