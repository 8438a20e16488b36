#include "ui/application.h"

#include "config.h"
#include "ui/util/clicks.h"
#include "ui/util/settings.h"
#include "ui/window/window.h"

#include <glib/gi18n.h>
#include <gtksourceview/gtksource.h>

static void apply_style(GSettings *settings) {
    g_autofree char *style = g_settings_get_string(settings, "style");
    AdwColorScheme scheme = ADW_COLOR_SCHEME_DEFAULT;
    if (!g_str_equal(style, "system"))
        scheme =
            g_str_equal(style, "dark") ? ADW_COLOR_SCHEME_FORCE_DARK : ADW_COLOR_SCHEME_FORCE_LIGHT;
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(), scheme);
}

static void on_about(GSimpleAction *action, GVariant *parameter, gpointer application) {
    adw_show_about_window(
        gtk_application_get_active_window(application), "application-name", "Ticktree",
        "application-icon", TT_APP_ID, "version", TT_VERSION, "license-type", GTK_LICENSE_MIT_X11,
        "comments", _("A profiler with exact call counts and true times, without a rebuild"), NULL);
}

static void on_quit(GSimpleAction *action, GVariant *parameter, gpointer application) {
    tt_window_close_all(application);
}

static void on_startup(GApplication *application) {
    static const GActionEntry entries[] = {
        {.name = "about", .activate = on_about},
        {.name = "quit", .activate = on_quit},
    };
    GActionMap *actions = G_ACTION_MAP(application);
    g_action_map_add_action_entries(actions, entries, G_N_ELEMENTS(entries), application);
    g_autoptr(GAction) style = g_settings_create_action(tt_settings_get(), "style");
    g_action_map_add_action(actions, style);
    g_signal_connect(tt_settings_get(), "changed::style", G_CALLBACK(apply_style), NULL);
    apply_style(tt_settings_get());
    gtk_source_init(); // Later it would have the icon theme read a second time.
    // A caret that fades in and out has the window drawn all the time, which takes half a core from
    // a recorded program where there is no graphics card.
    g_object_set(gtk_settings_get_default(), "gtk-cursor-blink", FALSE, NULL);
    tt_clicks_protect();
    gtk_window_set_default_icon_name(TT_APP_ID);
}

static int on_command_line(GApplication *application, GApplicationCommandLine *command_line) {
    GVariantDict *options = g_application_command_line_get_options_dict(command_line);
    g_autofree char **files = NULL;
    TtInputFiles source = {0};
    g_variant_dict_lookup(options, G_OPTION_REMAINING, "^a&ay", &files);
    g_variant_dict_lookup(options, "symbols", "^&ay", &source.symbols);
    g_variant_dict_lookup(options, "event", "&s", &source.event);
    g_variant_dict_lookup(options, "ticks-per-second", "d", &source.ticks_per_second);
    source.paths = files;

    TtWindow *window = tt_window_new(GTK_APPLICATION(application));
    if (files && g_variant_dict_contains(options, "tabs"))
        tt_window_open_each(window, &source);
    else if (files)
        tt_window_open(window, &source);
    tt_window_offer_recovered(window);
    gtk_window_present(GTK_WINDOW(window));
    return 0;
}

// Comes after --help, and before GTK would end the process with a warning of its own.
static int check_display(void) {
    if (gtk_init_check())
        return -1;
    g_printerr("ticktree: %s\n",
               _("There is no display to open the window on. To read a profile in "
                 "the terminal, use “ticktree report FILE”."));
    return 2;
}

static void add_options(GApplication *application) {
    static const GOptionEntry entries[] = {
        {"tabs", 0, 0, G_OPTION_ARG_NONE, NULL,
         N_("Open each file in a tab, and do not merge them"), NULL},
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME, NULL, N_("The program that a gmon.out belongs to"),
         N_("PROGRAM")},
        {"event", 0, 0, G_OPTION_ARG_STRING, NULL,
         N_("The event to show: running, waiting, elapsed, or one of an imported file"),
         N_("NAME")},
        {"ticks-per-second", 0, 0, G_OPTION_ARG_DOUBLE, NULL, N_("The frequency of a log’s timer"),
         N_("HERTZ")},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, NULL, NULL, N_("[FILE…]")},
        G_OPTION_ENTRY_NULL,
    };
    GOptionEntry translated[G_N_ELEMENTS(entries)];
    memcpy(translated, entries, sizeof entries);
    for (GOptionEntry *entry = translated; entry->long_name; entry++) {
        entry->description = entry->description ? _(entry->description) : NULL;
        entry->arg_description = entry->arg_description ? _(entry->arg_description) : NULL;
    }
    g_application_add_main_option_entries(application, translated);
}

GApplication *tt_application_new(GSettings *settings) {
    g_set_prgname(TT_APP_ID);
    g_set_application_name("Ticktree");
    // Each start is a process of its own, because a profiled program must get the folder and the
    // environment of the shell that started this window, and not those of an earlier one.
    GApplication *application = G_APPLICATION(adw_application_new(
        TT_APP_ID, G_APPLICATION_NON_UNIQUE | G_APPLICATION_HANDLES_COMMAND_LINE));
    g_object_set_data_full(G_OBJECT(application), TT_SETTINGS_KEY, g_object_ref(settings),
                           g_object_unref);
    add_options(application);
    g_signal_connect(application, "handle-local-options", G_CALLBACK(check_display), NULL);
    g_signal_connect_after(application, "startup", G_CALLBACK(on_startup), NULL);
    g_signal_connect(application, "command-line", G_CALLBACK(on_command_line), NULL);
    return application;
}
