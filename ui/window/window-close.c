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

// One question, about a tab or about whole windows.
typedef struct {
    GPtrArray *pages;   // Those with something to lose.
    GPtrArray *windows; // Empty if only the one tab is to close.
    guint saved;        // How many of the pages have been dealt with.
} Closing;

static Closing *new_closing(void) {
    Closing *closing = g_new(Closing, 1);
    *closing = (Closing){g_ptr_array_new_with_free_func(g_object_unref),
                         g_ptr_array_new_with_free_func(g_object_unref), 0};
    return closing;
}

static void free_closing(Closing *closing) {
    g_ptr_array_unref(closing->pages);
    g_ptr_array_unref(closing->windows);
    g_free(closing);
}

static gboolean destroy_windows(gpointer data) {
    Closing *closing = data;
    for (guint i = 0; i < closing->windows->len; i++)
        gtk_window_destroy(closing->windows->pdata[i]);
    free_closing(closing);
    return G_SOURCE_REMOVE;
}

static void finish(Closing *closing, gboolean close) {
    if (closing->windows->len > 0 && close) {
        g_idle_add(destroy_windows, closing); // GTK 4.8 needs a window until its dialog has gone.
        return;
    }
    TtPage *page = closing->pages->pdata[0];
    TtWindow *self = TT_WINDOW(gtk_widget_get_root(GTK_WIDGET(page)));
    if (closing->windows->len == 0 && close)
        close_gradually(page);
    else if (closing->windows->len == 0 && self)
        adw_tab_view_close_page_finish(self->tabs,
                                       adw_tab_view_get_page(self->tabs, GTK_WIDGET(page)), FALSE);
    free_closing(closing);
}

static gboolean can_be_saved(TtPage *page) {
    return has_recording_at_stake(page) && tt_page_get_browser(page);
}

static void on_saved(TtPage *page, gboolean saved);

static void save_next(Closing *closing) {
    while (closing->saved < closing->pages->len) {
        TtPage *page = closing->pages->pdata[closing->saved++];
        if (can_be_saved(page)) {
            g_object_set_data(G_OBJECT(page), "closing", closing);
            tt_saving_save(page, on_saved);
            return;
        }
    }
    finish(closing, TRUE);
}

static void on_saved(TtPage *page, gboolean saved) {
    Closing *closing = g_object_steal_data(G_OBJECT(page), "closing");
    if (saved)
        save_next(closing);
    else
        finish(closing, FALSE);
}

static void on_response(GtkWidget *dialog, const char *response, Closing *closing) {
    g_signal_handlers_disconnect_by_data(dialog, closing);
    if (g_str_equal(response, "save"))
        save_next(closing);
    else
        finish(closing, g_str_equal(response, "discard"));
}

static const char *consequence(TtPage *page) {
    if (!tt_page_is_recording(page) && !tt_page_has_program(page))
        return _("“%s” has not been saved. If you discard it, it is lost.");
    if (tt_run_get_info(tt_page_get_run(page))->attached)
        return _("“%s” is still being recorded. Closing detaches, and the program runs on.");
    return _(
        "“%s” is still running. Closing this tab closes its terminal, which ends most programs.");
}

static char *describe_losses(const GPtrArray *pages) {
    enum { MOST_NAMED = 6 };
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(pages->len, MOST_NAMED); i++) {
        g_string_append(text, i ? "\n" : "");
        g_string_append_printf(text, consequence(pages->pdata[i]),
                               tt_page_get_title(pages->pdata[i]));
    }
    g_string_append(text, pages->len > MOST_NAMED ? "\n…" : "");
    return g_string_free(text, FALSE);
}

static void ask(GtkWindow *parent, Closing *closing) {
    guint at_stake = 0, savable = 0;
    for (guint i = 0; i < closing->pages->len; i++) {
        at_stake += has_recording_at_stake(closing->pages->pdata[i]);
        savable += can_be_saved(closing->pages->pdata[i]);
    }
    g_autofree char *losses = describe_losses(closing->pages);
    const char *heading = at_stake
                              ? ngettext("Save the Recording?", "Save the Recordings?", at_stake)
                              : _("Close the Program’s Terminal?");
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(parent, heading, losses));
    adw_message_dialog_add_response(dialog, "cancel", _("_Cancel"));
    if (at_stake) {
        adw_message_dialog_add_responses(dialog, "discard",
                                         at_stake > 1 ? _("_Discard All") : _("_Discard"), "save",
                                         at_stake > 1 ? _("_Save Each…") : _("_Save…"), NULL);
        adw_message_dialog_set_response_appearance(dialog, "save", ADW_RESPONSE_SUGGESTED);
        adw_message_dialog_set_response_enabled(dialog, "save", savable > 0);
        adw_message_dialog_set_default_response(dialog, "save");
    } else {
        adw_message_dialog_add_response(dialog, "discard",
                                        closing->windows->len ? _("C_lose") : _("Close _Tab"));
    }
    adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_close_response(dialog, "cancel");
    g_signal_connect(dialog, "response", G_CALLBACK(on_response), closing);
    gtk_window_present(GTK_WINDOW(dialog));
}

static gboolean on_close_page(TtWindow *self, AdwTabPage *tab) {
    TtPage *page = TT_PAGE(adw_tab_page_get_child(tab));
    if (needs_asking(page)) {
        Closing *closing = new_closing();
        g_ptr_array_add(closing->pages, g_object_ref(page));
        adw_tab_view_set_selected_page(self->tabs, tab);
        ask(GTK_WINDOW(self), closing);
    } else {
        close_gradually(page);
    }
    return GDK_EVENT_STOP;
}

static void close_windows(const GList *windows) {
    Closing *closing = new_closing();
    for (; windows; windows = windows->next) {
        g_ptr_array_add(closing->windows, g_object_ref(windows->data));
        AdwTabView *tabs = TT_IS_WINDOW(windows->data) ? TT_WINDOW(windows->data)->tabs : NULL;
        for (int i = 0; tabs && i < adw_tab_view_get_n_pages(tabs); i++) {
            TtPage *page = TT_PAGE(adw_tab_page_get_child(adw_tab_view_get_nth_page(tabs, i)));
            if (needs_asking(page))
                g_ptr_array_add(closing->pages, g_object_ref(page));
        }
    }
    if (closing->pages->len > 0)
        ask(GTK_WINDOW(gtk_widget_get_root(closing->pages->pdata[0])), closing);
    else
        g_idle_add(destroy_windows, closing);
}

static gboolean on_close_request(TtWindow *self) {
    close_windows(&(GList){.data = self});
    return GDK_EVENT_STOP;
}

void tt_window_close_all(GtkApplication *application) {
    close_windows(gtk_application_get_windows(application));
}

void tt_window_guard_closing(TtWindow *self) {
    g_signal_connect_swapped(self->tabs, "close-page", G_CALLBACK(on_close_page), self);
    g_signal_connect(self, "close-request", G_CALLBACK(on_close_request), NULL);
}
