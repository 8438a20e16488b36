// The window's actions: one table of what each does, what it needs, and its keys.
#include "ui/window/window-private.h"

#include "ui/dialogs/files.h"
#include "ui/dialogs/message.h"
#include "ui/document/export-dialog.h"
#include "ui/document/frequency-dialog.h"
#include "ui/document/saving.h"
#include "ui/recording/attach-dialog.h"
#include "ui/recording/profile-dialog.h"
#include "ui/util/settings.h"
#include "ui/views/views.h"
#include "ui/window/help.h"

#include <glib/gi18n.h>

// `page` is NULL on the start page, where only actions that need nothing are enabled.
typedef void Activate(TtWindow *self, TtPage *page, GVariant *parameter);

typedef struct {
    const char *name;
    Activate *activate;
    gboolean (*needs)(TtPage *page); // NULL for nothing.
    const char *keys;
    const char *parameter_type;
} Action;

static gboolean a_page(TtPage *page) {
    return TRUE;
}

static gboolean a_session(TtPage *page) {
    return tt_page_get_browser(page) != NULL;
}

static gboolean a_file(TtPage *page) {
    const TtInputFiles *source = tt_page_get_source(page);
    return source && !g_strv_contains((const char *const *)source->paths, "-");
}

static gboolean a_run(TtPage *page) {
    return tt_page_get_run(page) != NULL;
}

static gboolean a_command(TtPage *page) {
    const TtSession *whole = tt_state_get_whole(tt_page_get_state(page));
    return a_run(page) || (whole && whole->info.method && whole->info.title);
}

static gboolean a_source(TtPage *page) {
    return a_file(page) || a_run(page);
}

static gboolean ticks(TtPage *page) {
    return a_file(page) && a_session(page) &&
           g_str_equal(tt_state_get_whole(tt_page_get_state(page))->info.unit, TT_UNIT_TICKS);
}

static gboolean a_past(TtPage *page) {
    return tt_state_can_go(tt_page_get_state(page), -1);
}

static gboolean a_future(TtPage *page) {
    return tt_state_can_go(tt_page_get_state(page), 1);
}

static void opened(gpointer self, GStrv paths, gpointer merge) {
    if (paths)
        (merge ? tt_window_open : tt_window_open_each)(self, &(TtInputFiles){.paths = paths});
}

static void ask_for_profiles(TtWindow *self, TtPage *page, const char *title, gboolean merge) {
    g_autofree char *folder = page ? tt_page_dup_folder(page) : NULL;
    tt_files_ask(self, &(TtFilesRequest){title, GTK_FILE_CHOOSER_ACTION_OPEN, TRUE, folder,
                                         .chosen = opened, .data = GINT_TO_POINTER(merge)});
}

static void open_files(TtWindow *self, TtPage *page, GVariant *parameter) {
    ask_for_profiles(self, page, _("Open a Profile"), FALSE);
}

static void open_merged(TtWindow *self, TtPage *page, GVariant *parameter) {
    ask_for_profiles(self, page, _("Open and Merge Profiles"), TRUE);
}

static void open_path(TtWindow *self, TtPage *page, GVariant *parameter) {
    g_autofree char *path = g_variant_dup_bytestring(parameter, NULL);
    tt_window_open(self, &(TtInputFiles){.paths = (char *[]){path, NULL}});
}

static void open_separately(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_window_open_each(self, tt_page_get_source(page));
    tt_window_close_page(self, page);
}

static void symbols_chosen(gpointer page, GStrv paths, gpointer data) {
    TtInputFiles source = *tt_page_get_source(page);
    if (!paths)
        return;
    source.symbols = paths[0];
    tt_page_load(page, &source);
}

static void choose_symbols(TtWindow *self, TtPage *page, GVariant *parameter) {
    g_autofree char *folder = tt_page_dup_folder(page);
    tt_files_ask(page, &(TtFilesRequest){_("Choose a Program"), GTK_FILE_CHOOSER_ACTION_OPEN,
                                         .folder = folder, .chosen = symbols_chosen});
}

static void reload(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_page_load(page, tt_page_get_source(page));
}

static void close_tab(TtWindow *self, TtPage *page, GVariant *parameter) {
    if (page)
        tt_window_close_page(self, page);
    else
        gtk_window_close(GTK_WINDOW(self));
}

static void cancel(TtWindow *self, TtPage *page, GVariant *parameter) {
    if (a_session(page))
        tt_page_cancel_reload(page);
    else
        tt_window_close_page(self, page);
}

static void show_warnings(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_message_show_list(GTK_WIDGET(self), _("Warnings"),
                         tt_state_get_session(tt_page_get_state(page))->warnings);
}

static void back(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_state_go(tt_page_get_state(page), -1);
}

static void forward(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_state_go(tt_page_get_state(page), 1);
}

static void search(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_browser_start_search(tt_page_get_browser(page));
}

static void show_view(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_state_show_view(tt_page_get_state(page), g_variant_get_string(parameter, NULL));
}

static void profile(TtWindow *self, TtPage *page, GVariant *parameter) {
    g_signal_connect_swapped(tt_profile_dialog_present(GTK_WINDOW(self), NULL), "launch",
                             G_CALLBACK(tt_window_record), self);
}

static void attach(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_attach_dialog_present(GTK_WIDGET(self), (TtAttachChosen)tt_window_record);
}

static void demo(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_window_record_demo(self);
}

static void profile_again(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_window_record_again(self, page);
}

static void retry(TtWindow *self, TtPage *page, GVariant *parameter) {
    (a_run(page) ? profile_again : reload)(self, page, parameter);
}

static void pause_run(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_run_set_paused(tt_page_get_run(page), !tt_run_get_info(tt_page_get_run(page))->paused);
}

static void reset(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_run_reset(tt_page_get_run(page));
}

static void snapshot(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_run_snapshot(tt_page_get_run(page));
}

static void stop(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_run_stop(tt_page_get_run(page));
}

static void end_program(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_run_end_program(tt_page_get_run(page));
}

static void save(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_saving_save(page, NULL);
}

static void export(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_export_dialog_present(page);
}

static void set_frequency(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_frequency_dialog_present(page);
}

static void choose_baseline(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_window_choose_baseline(self, page);
}

static void show_shortcuts(TtWindow *self, TtPage *page, GVariant *parameter) {
    g_autoptr(GtkBuilder) builder =
        gtk_builder_new_from_resource(TT_RESOURCES "/window/shortcuts.ui");
    GtkWindow *window = GTK_WINDOW(gtk_builder_get_object(builder, "shortcuts"));
    gtk_window_set_transient_for(window, GTK_WINDOW(self));
    gtk_window_present(window);
}

static void show_help(TtWindow *self, TtPage *page, GVariant *parameter) {
    tt_help_present(GTK_WINDOW(self));
}

static const Action actions[] = {
    {"open", open_files, NULL, "<Control>o", NULL},
    {"open-merged", open_merged, NULL, "<Control><Shift>o", NULL},
    {"open-path", open_path, NULL, NULL, "ay"},
    {"open-separately", open_separately, a_file, NULL, NULL},
    {"choose-symbols", choose_symbols, a_file, NULL, NULL},
    {"reload", reload, a_file, "<Control>r", NULL},
    {"cancel", cancel, a_page, NULL, NULL},
    {"close-tab", close_tab, NULL, "<Control>w", NULL},
    {"show-warnings", show_warnings, a_session, NULL, NULL},
    {"back", back, a_past, "<Alt>Left", NULL},
    {"forward", forward, a_future, "<Alt>Right", NULL},
    {"search", search, a_session, "<Control>f", NULL},
    {"show-view", show_view, a_session, NULL, "s"},
    {"profile", profile, NULL, "<Control>p", NULL},
    {"attach", attach, NULL, "<Control><Shift>p", NULL},
    {"demo", demo, NULL, NULL, NULL},
    {"profile-again", profile_again, a_command, "F5", NULL},
    {"retry", retry, a_source, NULL, NULL},
    {"pause", pause_run, tt_page_is_recording, "<Control>space", NULL},
    {"reset", reset, tt_page_is_recording, "<Control><Shift>r", NULL},
    {"snapshot", snapshot, tt_page_is_recording, "<Control>t", NULL},
    {"stop", stop, tt_page_is_recording, "<Shift>F5", NULL},
    {"end-program", end_program, tt_page_has_program, "<Control><Shift>F5", NULL},
    {"save", save, a_session, "<Control>s", NULL},
    {"export", export, a_session, "<Control>e", NULL},
    {"set-frequency", set_frequency, ticks, NULL, NULL},
    {"choose-baseline", choose_baseline, a_session, "<Control>d", NULL},
    {"help", show_help, NULL, "F1", NULL},
    {"show-shortcuts", show_shortcuts, NULL, "<Control>question", NULL},
};

static void on_activate(GSimpleAction *action, GVariant *parameter, TtWindow *self) {
    const Action *row = g_object_get_data(G_OBJECT(action), "row");
    row->activate(self, tt_window_get_page(self), parameter);
}

static GtkShortcut *bind_keys(GtkEventController *shortcuts, const char *keys, const char *action) {
    GtkShortcut *shortcut =
        gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys), gtk_named_action_new(action));
    gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(shortcuts), shortcut);
    return shortcut;
}

static void bind_views(GtkEventController *shortcuts) {
    guint count;
    const TtViewInfo *views = tt_views_list(&count);
    for (guint i = 0; i < count; i++) {
        g_autofree char *keys = g_strdup_printf("<Alt>%u", (i + 1) % 10);
        gtk_shortcut_set_arguments(bind_keys(shortcuts, keys, "win.show-view"),
                                   g_variant_new_string(views[i].name));
    }
}

static void add_setting(TtWindow *self, GtkEventController *shortcuts, const char *key,
                        const char *keys) {
    g_autoptr(GAction) action = g_settings_create_action(tt_settings_get(), key);
    g_autofree char *name = g_strconcat("win.", key, NULL);
    g_action_map_add_action(G_ACTION_MAP(self), action);
    bind_keys(shortcuts, keys, name);
}

void tt_window_add_actions(TtWindow *self) {
    // Unlike the application's accelerators, these let a program's terminal have its keys first.
    GtkEventController *shortcuts = gtk_shortcut_controller_new();
    for (const Action *row = actions; row < actions + G_N_ELEMENTS(actions); row++) {
        g_autoptr(GSimpleAction) action =
            g_simple_action_new(row->name, (const GVariantType *)row->parameter_type);
        g_object_set_data(G_OBJECT(action), "row", (gpointer)row);
        g_signal_connect(action, "activate", G_CALLBACK(on_activate), self);
        g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(action));
        g_autofree char *name = g_strconcat("win.", row->name, NULL);
        if (row->keys)
            bind_keys(shortcuts, row->keys, name);
    }
    add_setting(self, shortcuts, "show-functions", "F9");
    add_setting(self, shortcuts, "show-timeline", "<Shift>F9");
    add_setting(self, shortcuts, "show-terminal", "<Control>F9");
    bind_keys(shortcuts, "<Control>q", "app.quit");
    bind_views(shortcuts);
    gtk_widget_add_controller(GTK_WIDGET(self), shortcuts);
}

void tt_window_update_actions(TtWindow *self) {
    TtPage *page = tt_window_get_page(self);
    for (const Action *row = actions; row < actions + G_N_ELEMENTS(actions); row++)
        g_simple_action_set_enabled(
            G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), row->name)),
            !row->needs || (page && row->needs(page)));
}
