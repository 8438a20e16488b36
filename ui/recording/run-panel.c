#include "ui/recording/run-panel.h"

#include "data/presentation/crashes.h"
#include "data/presentation/units.h"
#include "ui/recording/run-status.h"
#include "ui/recording/terminal.h"
#include "ui/util/labels.h"
#include "ui/util/settings.h"

#include <adwaita.h>
#include <glib/gi18n.h>

struct _TtRunPanel {
    GtkBox parent;

    // From the template.
    GtkWidget *terminal_button, *controls, *end, *again, *scroller;
    GtkImage *icon;
    GtkLabel *status;
    AdwButtonContent *pause_content, *stop_content, *end_content;
    VteTerminal *terminal;

    TtState *state; // The run keeps it.
    TtRun *run;
    gboolean has_started;
};

G_DEFINE_FINAL_TYPE(TtRunPanel, tt_run_panel, GTK_TYPE_BOX)

static void show_buttons(TtRunPanel *self, const TtRunInfo *info) {
    g_object_set(self->pause_content, "label", info->paused ? _("Resume") : _("Pause"), "icon-name",
                 info->paused ? "media-playback-start-symbolic" : "media-playback-pause-symbolic",
                 NULL);
    adw_button_content_set_label(self->stop_content,
                                 info->attached ? _("Detach") : _("Stop Recording"));
    gboolean kills = sigismember(&info->signals, SIGTERM);
    adw_button_content_set_label(self->end_content, kills ? _("Kill Program") : _("End Program"));
    gtk_widget_set_tooltip_text(
        self->end, kills ? _("Kill the program with SIGKILL, and keep the profile")
                         : _("Ask the program to end with SIGTERM, and keep the profile"));
    gtk_widget_set_visible(self->controls, info->phase != TT_RUN_ENDED);
    gtk_widget_set_visible(self->end, tt_run_info_has_program(info));
    gtk_widget_set_visible(self->again, info->phase == TT_RUN_ENDED);
}

static void show_run(TtRunPanel *self) {
    const TtRunInfo *info = tt_run_get_info(self->run);
    const TtSession *session = tt_state_get_whole(self->state);
    g_autofree char *crash = session && tt_run_status_is_failure(info)
                                 ? tt_crash_text(session, tt_crash_find(session))
                                 : NULL;
    g_autofree char *phase = crash ? g_steal_pointer(&crash) : tt_run_status_text(info);
    g_autofree char *elapsed = session ? tt_units_nanoseconds((double)session->info.elapsed) : NULL;
    g_autofree char *series = g_strdup_printf(_("Run %u of %u"), info->run, info->runs);
    g_autofree char *status = info->runs > 1 ? g_strjoin(" · ", series, phase, NULL)
                                             : g_strjoin(" · ", phase, elapsed, NULL);
    gtk_label_set_text(self->status, status);
    TtRunIcon icon = tt_run_status_icon(info);
    gtk_image_set_from_icon_name(self->icon, icon.name);
    gtk_widget_set_css_classes(GTK_WIDGET(self->icon), (const char *[]){icon.style, NULL});
    show_buttons(self, info);
    gtk_widget_set_visible(GTK_WIDGET(self), info->phase != TT_RUN_FAILED);
    if (info->phase == TT_RUN_RECORDING && !self->has_started &&
        gtk_widget_get_mapped(self->scroller))
        gtk_widget_grab_focus(GTK_WIDGET(self->terminal));
    self->has_started |= info->phase == TT_RUN_RECORDING;
    // A terminal that nobody reads would only swallow the window's shortcuts.
    if (info->phase == TT_RUN_ENDED && !info->runs_on &&
        gtk_widget_is_focus(GTK_WIDGET(self->terminal)))
        gtk_widget_grab_focus(self->terminal_button);
}

// Output in a hidden terminal may be a prompt, at which the program seems to hang.
static void mark_unseen(TtRunPanel *self, gboolean unseen) {
    (unseen ? gtk_widget_add_css_class : gtk_widget_remove_css_class)(self->terminal_button,
                                                                      "suggested-action");
    gtk_widget_set_tooltip_text(self->terminal_button,
                                unseen ? _("Terminal, With New Output") : _("Terminal"));
}

static void on_output(TtRunPanel *self) {
    if (!gtk_widget_get_visible(self->scroller))
        mark_unseen(self, TRUE);
}

static void on_terminal_toggled(TtRunPanel *self) {
    mark_unseen(self, FALSE);
}

static void connect_terminal(TtRunPanel *self) {
    g_settings_bind(tt_settings_get(), "show-terminal", self->scroller, "visible",
                    G_SETTINGS_BIND_GET);
    g_signal_connect_object(self->scroller, "notify::visible", G_CALLBACK(on_terminal_toggled),
                            self, G_CONNECT_SWAPPED);
    g_signal_connect_object(self->terminal, "output", G_CALLBACK(on_output), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(self->terminal, "commit", G_CALLBACK(tt_run_note_input), self->run,
                            G_CONNECT_SWAPPED);
}

TtRunPanel *tt_run_panel_new(TtState *state, GVariant *launch, GError **error) {
    g_autoptr(TtRunPanel) self = g_object_ref_sink(g_object_new(TT_TYPE_RUN_PANEL, NULL));
    guint pid;
    gboolean attaches = g_variant_lookup(launch, "pid", "u", &pid);
    gtk_widget_set_visible(self->terminal_button, !attaches);
    gtk_widget_set_visible(self->scroller, !attaches);
    const char *device = attaches ? NULL : tt_terminal_open(TT_TERMINAL(self->terminal), error);
    if (!attaches && !device)
        return NULL;
    self->state = state;
    self->run = tt_run_new(state, launch, device);
    g_signal_connect_swapped(self->run, "changed", G_CALLBACK(show_run), self);
    if (!attaches)
        connect_terminal(self);
    show_run(self);
    return g_steal_pointer(&self);
}

TtRun *tt_run_panel_get_run(TtRunPanel *self) {
    return self->run;
}

GtkWidget *tt_run_panel_get_terminal(TtRunPanel *self) {
    return self->scroller;
}

static gboolean copy_selection(GtkWidget *panel, GVariant *arguments, gpointer data) {
    vte_terminal_copy_clipboard_format(TT_RUN_PANEL(panel)->terminal, VTE_FORMAT_TEXT);
    return TRUE;
}

static gboolean paste(GtkWidget *panel, GVariant *arguments, gpointer data) {
    vte_terminal_paste_clipboard(TT_RUN_PANEL(panel)->terminal);
    return TRUE;
}

// The terminal takes Tab for the program, so another key leads out of it.
static gboolean leave(GtkWidget *panel, GVariant *arguments, gpointer data) {
    return gtk_widget_grab_focus(TT_RUN_PANEL(panel)->terminal_button);
}

static void add_terminal_keys(TtRunPanel *self) {
    static const struct {
        const char *keys;
        GtkShortcutFunc act;
    } bindings[] = {
        {"<Control><Shift>c", copy_selection}, {"<Control><Shift>v", paste}, {"F6", leave}};
    GtkEventController *keys = gtk_shortcut_controller_new();
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    for (gsize i = 0; i < G_N_ELEMENTS(bindings); i++)
        gtk_shortcut_controller_add_shortcut(
            GTK_SHORTCUT_CONTROLLER(keys),
            gtk_shortcut_new(gtk_shortcut_trigger_parse_string(bindings[i].keys),
                             gtk_callback_action_new(bindings[i].act, NULL, NULL)));
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
}

static void on_mapping(TtRunPanel *self) {
    if (self->run)
        tt_run_set_watched(self->run, gtk_widget_get_mapped(GTK_WIDGET(self)));
}

static void dispose(GObject *object) {
    TtRunPanel *self = TT_RUN_PANEL(object);
    g_clear_object(&self->run);
    G_OBJECT_CLASS(tt_run_panel_parent_class)->dispose(object);
}

static void tt_run_panel_class_init(TtRunPanelClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    g_type_ensure(TT_TYPE_TERMINAL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TT_RESOURCES "/recording/run-panel.ui");
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, terminal_button);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, controls);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, end);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, again);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, scroller);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, icon);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, status);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, pause_content);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, stop_content);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, end_content);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, terminal);
}

static void tt_run_panel_init(TtRunPanel *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_labels_from_tooltips(GTK_WIDGET(self));
    add_terminal_keys(self);
    g_signal_connect_after(self, "map", G_CALLBACK(on_mapping), NULL);
    g_signal_connect_after(self, "unmap", G_CALLBACK(on_mapping), NULL);
}
