// Starts recordings in new tabs.
#include "ui/window/window-private.h"

#include "config.h"
#include "data/presentation/units.h"
#include "data/util/install-paths.h"
#include "ui/dialogs/message.h"
#include "ui/recording/launch.h"
#include "ui/recording/profile-dialog.h"

#include <glib/gi18n.h>

static void on_snapshot(TtPage *origin, const TtSession *session) {
    TtWindow *self = TT_WINDOW(gtk_widget_get_root(GTK_WIDGET(origin)));
    if (!self) // Its tab is being dragged.
        self = TT_WINDOW(
            gtk_application_get_active_window(GTK_APPLICATION(g_application_get_default())));
    g_autofree char *elapsed = tt_units_nanoseconds((double)session->info.elapsed);
    // Translators: a program's name, and how long it had run.
    g_autofree char *title = g_strdup_printf(_("%s after %s"), tt_page_get_title(origin), elapsed);
    TtPage *page = tt_window_add_page(self);
    tt_page_set_titles(page, title, tt_page_get_subtitle(origin));
    tt_state_set_session(tt_page_get_state(page), session, FALSE);
}

static gboolean has_title(TtWindow *self, const char *title) {
    for (int i = 0; i < adw_tab_view_get_n_pages(self->tabs); i++) {
        GtkWidget *page = adw_tab_page_get_child(adw_tab_view_get_nth_page(self->tabs, i));
        if (g_str_equal(tt_page_get_title(TT_PAGE(page)), title))
            return TRUE;
    }
    return FALSE;
}

// Runs of one program are numbered, so that their tabs can be told apart.
static char *new_title(TtWindow *self, GVariant *launch) {
    g_autofree char *name = tt_launch_title(launch);
    char *title = g_strdup(name);
    for (int number = 2; has_title(self, title); number++) {
        g_free(title);
        title = g_strdup_printf("%s %d", name, number);
    }
    return title;
}

static TtPage *record(TtWindow *self, GVariant *launch) {
    g_autofree char *title = new_title(self, launch);
    g_autofree char *command = tt_launch_command_line(launch);
    TtPage *page = tt_window_add_page(self);
    tt_page_set_titles(page, title, command);
    tt_page_record(page, launch);
    if (tt_page_get_run(page))
        g_signal_connect_object(tt_page_get_run(page), "snapshot", G_CALLBACK(on_snapshot), page,
                                G_CONNECT_SWAPPED);
    return page;
}

void tt_window_record(TtWindow *self, GVariant *launch) {
    record(self, launch);
}

static void record_against(TtPage *page, GVariant *launch) {
    TtWindow *self = TT_WINDOW(gtk_widget_get_root(GTK_WIDGET(page)));
    tt_state_set_baseline(tt_page_get_state(record(self, launch)),
                          tt_state_get_whole(tt_page_get_state(page)));
}

// A file may come from anyone, so its command is shown before it is run.
static void offer_again(TtWindow *self, TtPage *page) {
    g_autofree char *folder = tt_page_dup_folder(page);
    g_autoptr(GVariant) launch =
        tt_launch_of_session(tt_state_get_whole(tt_page_get_state(page)), folder);
    g_signal_connect_object(tt_profile_dialog_present(GTK_WINDOW(self), launch), "launch",
                            G_CALLBACK(record_against), page, G_CONNECT_SWAPPED);
}

void tt_window_record_again(TtWindow *self, TtPage *page) {
    if (!tt_page_get_run(page)) {
        offer_again(self, page);
        return;
    }
    const TtSession *earlier = tt_state_get_whole(tt_page_get_state(page));
    g_autoptr(GVariant) launch = g_variant_ref(tt_run_get_info(tt_page_get_run(page))->launch);
    if (!earlier)
        tt_window_close_page(self, page);
    tt_state_set_baseline(tt_page_get_state(record(self, launch)), earlier);
}

void tt_window_record_demo(TtWindow *self) {
    g_autoptr(GError) error = NULL;
    g_autofree char *demo =
        tt_install_paths_find("app/demo/ticktree-demo", TT_PRIVATE_LIBDIR "/ticktree-demo", &error);
    if (!demo) {
        tt_message_show(GTK_WIDGET(self), _("Could Not Profile the Program"), error->message);
        return;
    }
    g_autofree char *program = tt_launch_path_text(demo);
    g_autoptr(GVariant) launch =
        g_variant_ref_sink(g_variant_new_parsed("{'program': <%s>}", program));
    record(self, launch);
}
