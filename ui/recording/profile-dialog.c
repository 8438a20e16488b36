#include "ui/recording/profile-dialog.h"

#include "collector/host/process/inspect.h"
#include "ui/dialogs/files.h"
#include "ui/presentation/control-names.h"
#include "ui/recording/launch.h"
#include "ui/recording/options-group.h"
#include "ui/util/job.h"
#include "ui/util/labels.h"

#include <glib/gi18n.h>

enum { TYPING_MS = 200 };

struct _TtProfileDialog {
    AdwWindow parent;

    // From the template.
    GtkWidget *accept;
    GtkSpinButton *runs;
    GtkMenuButton *recent;
    TtOptionsGroup *options;
    GtkImage *icon;
    GtkLabel *verdict;

    GCancellable *job;
    guint timer;
    gboolean accepted; // Start was pressed, and waits for the verdict.
};

// Each is a field of a launch, and the id of its entry.
static const char *const keys[] = {"program", "arguments", "folder", "environment"};

G_DEFINE_FINAL_TYPE(TtProfileDialog, tt_profile_dialog, ADW_TYPE_WINDOW)

static gpointer entry(TtProfileDialog *self, const char *key) {
    return gtk_widget_get_template_child(GTK_WIDGET(self), TT_TYPE_PROFILE_DIALOG, key);
}

static GVariant *read_as_typed(TtProfileDialog *self) {
    g_auto(GVariantDict) launch = G_VARIANT_DICT_INIT(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        g_variant_dict_insert(&launch, keys[i], "s", gtk_editable_get_text(entry(self, keys[i])));
    g_variant_dict_insert(&launch, "runs", "u", gtk_spin_button_get_value_as_int(self->runs));
    tt_options_group_store(self->options, &launch);
    return g_variant_ref_sink(g_variant_dict_end(&launch));
}

static GVariant *read_fields(TtProfileDialog *self) {
    g_autoptr(GVariant) typed = read_as_typed(self);
    return tt_launch_spread(typed);
}

static void fill_fields(TtProfileDialog *self, GVariant *launch) {
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        gtk_editable_set_text(entry(self, keys[i]), tt_launch_text(launch, keys[i]));
    gtk_spin_button_set_value(self->runs, tt_launch_runs(launch));
    tt_options_group_load(self->options, launch);
}

static void show_verdict(TtProfileDialog *self, const char *icon, const char *style,
                         const char *text) {
    g_autofree char *valid = tt_control_names_replace(text);
    gtk_image_set_from_icon_name(self->icon, icon);
    gtk_widget_set_css_classes(GTK_WIDGET(self->icon), (const char *[]){style, NULL});
    gtk_label_set_text(self->verdict, valid);
}

static void start(TtProfileDialog *self) {
    g_autoptr(GVariant) launch = read_fields(self);
    tt_launches_remember(launch);
    g_signal_emit_by_name(self, "launch", launch);
    gtk_window_close(GTK_WINDOW(self));
}

static gpointer inspect(gpointer launch, GCancellable *cancellable, GError **error) {
    g_auto(TtLaunchPlan) plan = {0};
    if (!tt_launch_plan(launch, &plan, error))
        return NULL;
    return tt_inspect_program(&plan.command, &plan.options, error);
}

static void inspected(gpointer owner, gpointer result, const GError *error) {
    TtProfileDialog *self = owner;
    g_autoptr(TtInspection) inspection = result;
    if (!inspection) {
        self->accepted = FALSE;
        show_verdict(self, "dialog-error-symbolic", "error", error->message);
        return;
    }
    g_autoptr(GString) text = g_string_new(inspection->summary);
    if (inspection->fallback)
        g_string_append_printf(text, " %s", inspection->fallback);
    if (inspection->advice)
        g_string_append_printf(text, " %s", inspection->advice);
    show_verdict(self, inspection->fallback ? "dialog-warning-symbolic" : "object-select-symbolic",
                 inspection->fallback ? "warning" : "success", text->str);
    if (self->accepted)
        start(self);
}

static gboolean begin_inspection(gpointer data) {
    static const TtJob job = {inspect, inspected, (GDestroyNotify)g_variant_unref,
                              (GDestroyNotify)tt_inspection_free};
    TtProfileDialog *self = data;
    self->timer = 0;
    tt_job_start(&job, read_fields(self), self, &self->job, NULL, NULL);
    return G_SOURCE_REMOVE;
}

static void stop_inspection(TtProfileDialog *self) {
    g_clear_handle_id(&self->timer, g_source_remove);
    tt_job_cancel(&self->job);
}

static void on_changed(TtProfileDialog *self) {
    gboolean has_program = *gtk_editable_get_text(entry(self, "program")) != 0;
    stop_inspection(self);
    self->accepted = FALSE;
    gtk_widget_set_sensitive(self->accept, has_program);
    g_autoptr(GVariant) typed = read_as_typed(self);
    gtk_widget_set_sensitive(entry(self, "arguments"), !tt_launch_is_pasted(typed));
    if (has_program)
        self->timer = g_timeout_add(TYPING_MS, begin_inspection, self);
    else
        show_verdict(self, "dialog-information-symbolic", "dim-label",
                     _("Choose a program, or type or paste a command. It needs no rebuild."));
}

// A mistake is shown here, where it can be put right, and not in a new tab.
static void on_accept(TtProfileDialog *self) {
    gtk_widget_grab_focus(self->accept); // A number that is being typed takes effect.
    stop_inspection(self);
    self->accepted = TRUE;
    begin_inspection(self);
}

static void path_chosen(gpointer self, GStrv paths, gpointer key) {
    g_autofree char *text = paths ? tt_launch_path_text(paths[0]) : NULL;
    if (text)
        gtk_editable_set_text(entry(self, key), text);
}

static void choose_path(TtProfileDialog *self, const char *title, GtkFileChooserAction action,
                        const char *key) {
    g_autoptr(GVariant) launch = read_fields(self);
    g_autofree char *folder = tt_launch_path(launch, "folder");
    tt_files_ask(self, &(TtFilesRequest){title, action, .folder = folder, .chosen = path_chosen,
                                         .data = (gpointer)key});
}

static void on_choose_program(TtProfileDialog *self) {
    choose_path(self, _("Choose a Program"), GTK_FILE_CHOOSER_ACTION_OPEN, "program");
}

static void on_choose_folder(TtProfileDialog *self) {
    choose_path(self, _("Choose a Folder"), GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, "folder");
}

static void on_recall(GtkWidget *self, const char *action, GVariant *launch) {
    fill_fields(TT_PROFILE_DIALOG(self), launch);
}

static void recall_launches(TtProfileDialog *self) {
    g_autoptr(GVariant) launches = tt_launches_recall();
    g_autoptr(GMenu) menu = g_menu_new();
    for (gsize i = 0; i < g_variant_n_children(launches); i++) {
        g_autoptr(GVariant) launch = g_variant_get_child_value(launches, i);
        g_autofree char *command = tt_launch_command_line(launch);
        g_autofree char *label = tt_label_for_menu(command);
        g_autoptr(GMenuItem) item = g_menu_item_new(label, NULL);
        g_menu_item_set_action_and_target_value(item, "profile.recall", launch);
        g_menu_append_item(menu, item);
        if (i == 0)
            fill_fields(self, launch);
    }
    gtk_menu_button_set_menu_model(self->recent, G_MENU_MODEL(menu));
    gtk_widget_set_visible(GTK_WIDGET(self->recent), g_variant_n_children(launches) > 1);
}

TtProfileDialog *tt_profile_dialog_present(GtkWindow *parent, GVariant *launch) {
    TtProfileDialog *self = g_object_new(TT_TYPE_PROFILE_DIALOG, "transient-for", parent, NULL);
    recall_launches(self);
    if (launch)
        fill_fields(self, launch);
    on_changed(self);
    gtk_widget_grab_focus(entry(self, "program"));
    gtk_window_present(GTK_WINDOW(self));
    return self;
}

static void dispose(GObject *object) {
    G_OBJECT_CLASS(tt_profile_dialog_parent_class)->dispose(object);
    stop_inspection(TT_PROFILE_DIALOG(object));
}

static void tt_profile_dialog_class_init(TtProfileDialogClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    g_signal_new("launch", TT_TYPE_PROFILE_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 1, G_TYPE_VARIANT);
    gtk_widget_class_install_action(widget_class, "profile.recall", "a{sv}", on_recall);
    g_type_ensure(TT_TYPE_OPTIONS_GROUP);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TT_RESOURCES "/recording/profile-dialog.ui");
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        gtk_widget_class_bind_template_child_full(widget_class, keys[i], FALSE, 0);
    gtk_widget_class_bind_template_child(widget_class, TtProfileDialog, accept);
    gtk_widget_class_bind_template_child(widget_class, TtProfileDialog, runs);
    gtk_widget_class_bind_template_child(widget_class, TtProfileDialog, recent);
    gtk_widget_class_bind_template_child(widget_class, TtProfileDialog, options);
    gtk_widget_class_bind_template_child(widget_class, TtProfileDialog, icon);
    gtk_widget_class_bind_template_child(widget_class, TtProfileDialog, verdict);
    gtk_widget_class_bind_template_callback(widget_class, on_accept);
    gtk_widget_class_bind_template_callback(widget_class, on_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_choose_program);
    gtk_widget_class_bind_template_callback(widget_class, on_choose_folder);
}

static void tt_profile_dialog_init(TtProfileDialog *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_labels_from_tooltips(GTK_WIDGET(self));
}
