#include "ui/run/panel.h"

#include "data/units.h"
#include "ui/labels.h"
#include "ui/settings.h"

#include <adwaita.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/wait.h>
#include <vte/vte.h>

struct _TtRunPanel {
    GtkBox parent;

    // From the template.
    GtkWidget *terminal_button, *controls, *again, *scroller;
    GtkImage *icon;
    GtkLabel *status;
    AdwButtonContent *pause_content, *stop_content;
    VteTerminal *terminal;

    TtState *state; // The run keeps it.
    TtRun *run;
    int device; // Held open, or the terminal would hang up before the program has opened it.
};

G_DEFINE_FINAL_TYPE(TtRunPanel, tt_run_panel, GTK_TYPE_BOX)

static char *describe_ending(const TtRunInfo *info) {
    if (info->status < 0)
        return g_strdup(info->attached && info->stops ? _("Detached") : _("The program has ended"));
    if (WIFSIGNALED(info->status))
        return g_strdup_printf(_("Ended by signal %d (%s)"), WTERMSIG(info->status),
                               g_strsignal(WTERMSIG(info->status)));
    return g_strdup_printf(_("Exited with status %d"), WEXITSTATUS(info->status));
}

static char *describe(const TtRunInfo *info) {
    if (info->phase == TT_RUN_STARTING)
        return g_strdup(_("Starting…"));
    if (info->phase == TT_RUN_ENDED)
        return describe_ending(info);
    if (info->status >= 0)
        return g_strdup(_("The program has ended, and its children run on"));
    if (info->stops)
        return g_strdup(_("Stopping…"));
    if (info->paused)
        return g_strdup(_("Paused: the program runs on unmeasured"));
    return g_strdup_printf(_("Recording process %d"), info->pid);
}

static void show_icon(TtRunPanel *self, const TtRunInfo *info) {
    const char *name = "media-record-symbolic", *style = "error";
    if (info->phase == TT_RUN_ENDED) {
        name = info->status > 0 ? "dialog-warning-symbolic" : "object-select-symbolic";
        style = info->status > 0 ? "warning" : "success";
    } else if (info->paused) {
        name = "media-playback-pause-symbolic";
        style = "dim-label";
    }
    gtk_image_set_from_icon_name(self->icon, name);
    gtk_widget_set_css_classes(GTK_WIDGET(self->icon), (const char *[]){style, NULL});
}

static void show_run(TtRunPanel *self) {
    const TtRunInfo *info = tt_run_get_info(self->run);
    const TtSession *session = tt_state_get_whole(self->state);
    g_autofree char *phase = describe(info);
    g_autofree char *elapsed = session ? tt_units_nanoseconds((double)session->info.elapsed) : NULL;
    g_autofree char *status = g_strjoin(" · ", phase, elapsed, NULL);
    gtk_label_set_text(self->status, status);
    show_icon(self, info);
    g_object_set(self->pause_content, "label", info->paused ? _("Resume") : _("Pause"), "icon-name",
                 info->paused ? "media-playback-start-symbolic" : "media-playback-pause-symbolic",
                 NULL);
    const char *stop = info->stops ? _("Force Stop") : _("Stop");
    adw_button_content_set_label(self->stop_content,
                                 info->attached || info->status >= 0 ? _("Detach") : stop);
    gtk_widget_set_visible(self->controls, info->phase != TT_RUN_ENDED);
    gtk_widget_set_visible(self->again, info->phase == TT_RUN_ENDED);
    gtk_widget_set_visible(GTK_WIDGET(self), info->phase != TT_RUN_FAILED);
    // A terminal that nobody reads would only swallow the window's shortcuts.
    if (info->phase == TT_RUN_ENDED && gtk_widget_is_focus(GTK_WIDGET(self->terminal)))
        gtk_widget_grab_focus(self->terminal_button);
}

static void color_terminal(TtRunPanel *self) {
    gboolean dark = adw_style_manager_get_dark(adw_style_manager_get_default());
    GdkRGBA black = {.12F, .12F, .12F, 1}, white = {1, 1, 1, 1};
    vte_terminal_set_colors(self->terminal, dark ? &white : &black, dark ? &black : &white, NULL,
                            0);
}

static char *open_terminal(TtRunPanel *self, GError **error) {
    g_autoptr(VtePty) pty = vte_pty_new_sync(VTE_PTY_DEFAULT, NULL, error);
    if (!pty)
        return NULL;
    char path[64];
    if (ptsname_r(vte_pty_get_fd(pty), path, sizeof path) != 0 ||
        (self->device = open(path, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0) {
        g_set_error_literal(error, G_IO_ERROR, g_io_error_from_errno(errno), g_strerror(errno));
        return NULL;
    }
    vte_terminal_set_pty(self->terminal, pty);
    g_settings_bind(tt_settings_get(), "show-terminal", self->scroller, "visible",
                    G_SETTINGS_BIND_GET);
    return g_strdup(path);
}

TtRunPanel *tt_run_panel_new(TtState *state, GVariant *launch, GError **error) {
    g_autoptr(TtRunPanel) self = g_object_ref_sink(g_object_new(TT_TYPE_RUN_PANEL, NULL));
    guint pid;
    gboolean attaches = g_variant_lookup(launch, "pid", "u", &pid);
    gtk_widget_set_visible(self->terminal_button, !attaches);
    gtk_widget_set_visible(self->scroller, !attaches);
    g_autofree char *device = attaches ? NULL : open_terminal(self, error);
    if (!attaches && !device)
        return NULL;
    self->state = state;
    self->run = tt_run_new(state, launch, device);
    g_signal_connect_swapped(self->run, "changed", G_CALLBACK(show_run), self);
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
    if (self->device >= 0)
        close(self->device);
    self->device = -1;
    G_OBJECT_CLASS(tt_run_panel_parent_class)->dispose(object);
}

static void tt_run_panel_class_init(TtRunPanelClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    g_type_ensure(VTE_TYPE_TERMINAL);
    gtk_widget_class_set_template_from_resource(widget_class, TT_RESOURCES "/run/panel.ui");
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, terminal_button);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, controls);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, again);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, scroller);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, icon);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, status);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, pause_content);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, stop_content);
    gtk_widget_class_bind_template_child(widget_class, TtRunPanel, terminal);
}

static void tt_run_panel_init(TtRunPanel *self) {
    self->device = -1;
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_labels_from_tooltips(GTK_WIDGET(self));
    add_terminal_keys(self);
    color_terminal(self);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(color_terminal), self, G_CONNECT_SWAPPED);
    g_signal_connect_after(self, "map", G_CALLBACK(on_mapping), NULL);
    g_signal_connect_after(self, "unmap", G_CALLBACK(on_mapping), NULL);
}
