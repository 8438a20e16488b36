// Chooses the older session of a comparison: another tab's, or a file's.
#include "ui/window/window-private.h"

#include "data/analysis/merge/merge.h"
#include "ui/dialogs/files.h"
#include "ui/dialogs/message.h"

#include <glib/gi18n.h>

static void complain(TtPage *page, const GError *error) {
    tt_message_show(GTK_WIDGET(page), _("Could Not Compare"), error->message);
}

static void compare_with(TtPage *page, const TtSession *baseline) {
    TtState *state = tt_page_get_state(page);
    g_autoptr(GError) error = NULL;
    if (!tt_merge_check_units(&baseline->info, &tt_state_get_whole(state)->info, &error)) {
        complain(page, error);
        return;
    }
    tt_state_set_baseline(state, baseline);
    tt_state_show_view(state, "compare");
}

static void loaded(gpointer page, gpointer result, const GError *error) {
    g_autoptr(TtSession) baseline = result;
    if (baseline)
        compare_with(page, baseline);
    else
        complain(page, error);
}

static void files_chosen(gpointer page, GStrv paths, gpointer data) {
    static const TtJob job = {tt_loading_run, loaded, (GDestroyNotify)tt_loading_unref,
                              (GDestroyNotify)tt_session_unref};
    if (!paths)
        return;
    // The baseline is read in the same way as the tab's own files.
    TtInputFiles source = tt_page_get_source(page) ? *tt_page_get_source(page) : (TtInputFiles){0};
    source.paths = paths;
    tt_page_run_aside(page, &job, tt_loading_new(&source));
}

static void ask_for_files(TtPage *page) {
    g_autofree char *folder = tt_page_dup_folder(page);
    tt_files_ask(page,
                 &(TtFilesRequest){_("Choose the Older Profile"), GTK_FILE_CHOOSER_ACTION_OPEN,
                                   TRUE, folder, .chosen = files_chosen});
}

static void on_tab_chosen(GtkWidget *row, TtPage *page) {
    g_autoptr(TtSession) baseline = tt_session_ref(g_object_get_data(G_OBJECT(row), "session"));
    gtk_window_close(GTK_WINDOW(gtk_widget_get_root(row)));
    compare_with(page, baseline);
}

static GtkWidget *new_row(TtPage *other, TtPage *page) {
    GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "use-markup", FALSE, "activatable", TRUE,
                                  "title-lines", 1, "subtitle-lines", 1, NULL);
    gint64 started = tt_state_get_whole(tt_page_get_state(other))->info.started;
    g_autoptr(GDateTime) then =
        started > 0 ? g_date_time_new_from_unix_local(started / G_USEC_PER_SEC) : NULL;
    g_autofree char *run =
        then ? g_date_time_format(then, "%x %X") : g_strdup(tt_page_get_subtitle(other));
    g_object_set(row, "title", tt_page_get_title(other), "subtitle", run, NULL);
    g_object_set_data_full(G_OBJECT(row), "session",
                           tt_session_ref(tt_state_get_whole(tt_page_get_state(other))),
                           (GDestroyNotify)tt_session_unref);
    g_signal_connect_object(row, "activated", G_CALLBACK(on_tab_chosen), page, G_CONNECT_DEFAULT);
    return row;
}

// NULL if no other tab has a session.
static GtkWidget *list_other_tabs(TtWindow *self, TtPage *page) {
    GtkWidget *list = NULL;
    for (int i = 0; i < adw_tab_view_get_n_pages(self->tabs); i++) {
        TtPage *other = TT_PAGE(adw_tab_page_get_child(adw_tab_view_get_nth_page(self->tabs, i)));
        if (other == page || !tt_page_get_browser(other))
            continue;
        if (!list)
            list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "name",
                                "baselines", "css-classes", (const char *[]){"boxed-list", NULL},
                                NULL);
        gtk_list_box_append(GTK_LIST_BOX(list), new_row(other, page));
    }
    return list;
}

void tt_window_choose_baseline(TtWindow *self, TtPage *page) {
    GtkWidget *tabs = list_other_tabs(self, page);
    if (!tabs) {
        ask_for_files(page);
        return;
    }
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(
        adw_message_dialog_new(GTK_WINDOW(self), _("Choose the Older Profile"), NULL));
    adw_message_dialog_set_extra_child(dialog, tt_message_scrolled(tabs));
    adw_message_dialog_add_responses(dialog, "close", _("_Cancel"), "file", _("From a _File…"),
                                     NULL);
    g_signal_connect_object(dialog, "response::file", G_CALLBACK(ask_for_files), page,
                            G_CONNECT_SWAPPED);
    gtk_window_present(GTK_WINDOW(dialog));
}
