// Starts recordings in new tabs.
#include "ui/window-private.h"

#include "config.h"
#include "data/paths.h"
#include "data/units.h"
#include "ui/dialogs/message.h"
#include "ui/run/launch.h"

#include <glib/gi18n.h>

static void on_snapshot(TtPage *origin, const TtSession *session) {
    TtWindow *self = TT_WINDOW(gtk_widget_get_root(GTK_WIDGET(origin)));
    if (!self) // Its tab is being dragged.
        return;
    g_autofree char *elapsed = tt_units_nanoseconds((double)session->info.elapsed);
    // Translators: a program's name, and how long it had run.
    g_autofree char *title = g_strdup_printf(_("%s after %s"), tt_page_get_title(origin), elapsed);
    TtPage *page = tt_window_add_page(self);
    tt_page_set_titles(page, title, tt_page_get_subtitle(origin));
    tt_state_set_session(tt_page_get_state(page), session, FALSE);
}

static TtPage *record(TtWindow *self, GVariant *launch) {
    TtPage *page = tt_window_add_page(self);
    tt_page_record(page, launch);
    if (tt_page_get_run(page))
        g_signal_connect_object(tt_page_get_run(page), "snapshot", G_CALLBACK(on_snapshot), page,
                                G_CONNECT_SWAPPED);
    return page;
}

void tt_window_record(TtWindow *self, GVariant *launch) {
    record(self, launch);
}

void tt_window_record_again(TtWindow *self, TtPage *page) {
    const TtSession *earlier = tt_state_get_whole(tt_page_get_state(page));
    TtPage *again = record(self, tt_run_get_info(tt_page_get_run(page))->launch);
    if (earlier)
        tt_state_set_baseline(tt_page_get_state(again), earlier);
    else
        tt_window_close_page(self, page);
}

void tt_window_record_demo(TtWindow *self) {
    g_autoptr(GError) error = NULL;
    g_autofree char *demo =
        tt_paths_find("app/demo/ticktree-demo", TT_PRIVATE_LIBDIR "/ticktree-demo", &error);
    if (!demo) {
        tt_message_show(GTK_WIDGET(self), _("Could Not Profile the Program"), error->message);
        return;
    }
    g_autofree char *program = tt_launch_path_text(demo);
    g_autoptr(GVariant) launch =
        g_variant_ref_sink(g_variant_new_parsed("{'program': <%s>}", program));
    record(self, launch);
}
