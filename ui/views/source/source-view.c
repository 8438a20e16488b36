#include "ui/views/source/source-view.h"

#include "ui/dialogs/files.h"
#include "ui/util/settings.h"
#include "ui/views/source/call-sites.h"
#include "ui/views/source/editor.h"
#include "ui/views/source/source-paths.h"
#include "ui/views/source/source-text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/pane.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

enum { LARGEST_SOURCE = 64 << 20 };

struct _TtSourceView {
    TtView parent;
    // From the template.
    TtSourceText *text;
    TtPane *pane;
    GtkWidget *path, *newer, *elsewhere, *table_bin;
    TtTable *table;
    // Owned.
    GCancellable *job;
    char *recorded; // The file to show, as the profile names it; or NULL.

    gboolean settled;
    guint line;    // To go to once the file is found; 0 to stay.
    gboolean keep; // The table keeps its place.
};

typedef struct {
    TtSession *session;
    TtId function;
    char *recorded;
    GVariant *moves;
    // The answer.
    char *path;
    gint64 modified, size;
    TtSourceLines *lines;
    TtSiteRows *rows;
} Lookup;

G_DEFINE_FINAL_TYPE(TtSourceView, tt_source_view, TT_TYPE_VIEW)

static TtState *state_of(TtSourceView *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static void free_lookup(gpointer data) {
    g_autofree Lookup *lookup = data;
    tt_session_unref(lookup->session);
    g_variant_unref(lookup->moves);
    g_free(lookup->recorded);
    g_free(lookup->path);
    g_clear_pointer(&lookup->lines, tt_source_lines_free);
    g_clear_pointer(&lookup->rows, tt_site_rows_free);
}

static gpointer look_up(gpointer input, GCancellable *cancellable, GError **error) {
    Lookup *lookup = input;
    GStatBuf status;
    lookup->rows = tt_site_rows_new(lookup->session, lookup->function);
    if (lookup->recorded)
        lookup->path = tt_source_paths_find(lookup->moves, lookup->recorded);
    if (lookup->path && g_stat(lookup->path, &status) == 0) {
        lookup->modified = status.st_mtime;
        lookup->size = status.st_size;
    }
    if (lookup->path)
        lookup->lines = tt_source_lines_new(lookup->session, lookup->recorded, lookup->function);
    return lookup;
}

static void explain(TtSourceView *self, const char *title, const char *text) {
    tt_pane_explain(self->pane, "text-x-generic-symbolic", title, text,
                    self->recorded ? _("Locate File…") : NULL, "source.locate");
    gtk_widget_set_visible(self->newer, FALSE);
    gtk_widget_set_visible(self->elsewhere, FALSE);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "source.edit", FALSE);
}

static const char *why_no_file(const TtSession *session, TtId function) {
    if (tt_session_function(session, function)->flags &
        (TT_FUNCTION_SYNTHETIC | TT_FUNCTION_REGION))
        return _("This entry is a group or a region, not a function with a place in the source.");
    if (session->info.method)
        return _("There is no debug information for this function. Build it with -g, or install "
                 "its debug symbols, and profile again.");
    return _("The profile does not say which file this function is in.");
}

static gboolean is_newer_than_binary(const Lookup *lookup) {
    TtId owner = lookup->function;
    for (guint row = 0; row < lookup->rows->sites->len; row++)
        if (g_strcmp0(tt_site_rows_get(lookup->rows, row)->file, lookup->recorded) == 0)
            owner = tt_site_rows_get(lookup->rows, row)->caller;
    const TtModule *module =
        tt_session_module_of(lookup->session, tt_session_function(lookup->session, owner));
    // Some packagers stamp every file with the first second of 1970.
    return module && module->modified > 1 && lookup->modified > module->modified;
}

static void show_file(gpointer owner, gpointer result, const GError *error) {
    TtSourceView *self = owner;
    Lookup *lookup = result;
    guint sites = lookup->rows->sites->len;
    gboolean newer = is_newer_than_binary(lookup);
    gtk_widget_set_visible(self->table_bin, sites > 0);
    tt_table_set_rows(self->table, lookup->session, g_steal_pointer(&lookup->rows),
                      (GDestroyNotify)tt_site_rows_free, sites, self->keep);
    self->keep = TRUE;
    g_autofree char *name =
        lookup->recorded ? g_filename_display_name(lookup->path ? lookup->path : lookup->recorded)
                         : NULL;
    gtk_label_set_text(GTK_LABEL(self->path), name ? name : "");
    if (!lookup->recorded) {
        explain(self, _("No Source Information"), why_no_file(lookup->session, lookup->function));
    } else if (!lookup->path) {
        g_autofree char *text = g_strdup_printf(
            _("“%s” is not there. If it has moved, locate it, and the files around it will be "
              "found too."),
            name);
        explain(self, _("Source Not Found"), text);
    } else if (lookup->size == 0 || lookup->size > LARGEST_SOURCE) {
        // The kernel's files have no size, and reading some of them never ends.
        explain(self, _("The Source Could Not Be Read"),
                _("The file is empty, or too large to be source code."));
    } else {
        tt_pane_show_content(self->pane);
        gtk_widget_set_visible(self->newer, newer);
        gtk_widget_set_visible(self->elsewhere,
                               !tt_session_function(lookup->session, lookup->function)->file);
        gtk_widget_action_set_enabled(GTK_WIDGET(self), "source.edit", TRUE);
        tt_source_text_load(self->text, lookup->path, lookup->modified);
        tt_source_text_set_lines(self->text, g_steal_pointer(&lookup->lines));
        if (self->line)
            tt_source_text_go_to(self->text, self->line);
        self->line = 0;
    }
}

static void start_lookup(TtSourceView *self) {
    static const TtJob job = {look_up, show_file, free_lookup, NULL};
    TtId function = tt_state_get_selection(state_of(self));
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "source.locate", self->recorded != NULL);
    if (function == TT_NO_ID) {
        tt_job_cancel(&self->job);
        gtk_widget_set_visible(self->table_bin, FALSE);
        gtk_label_set_text(GTK_LABEL(self->path), "");
        explain(self, _("No Function Selected"), _("Select a function to see its source."));
        return;
    }
    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){.session = tt_session_ref(tt_state_get_session(state_of(self))),
                       .function = function,
                       .recorded = g_strdup(self->recorded),
                       .moves = g_settings_get_value(tt_settings_get(), "source-moves")};
    tt_state_run(state_of(self), &job, lookup, self, &self->job);
}

static void want_place(TtSourceView *self, const char *file, guint line) {
    g_free(self->recorded);
    self->recorded = g_strdup(file);
    self->line = MAX(line, 1);
}

static void update(TtView *view, TtChanges changes) {
    TtSourceView *self = TT_SOURCE_VIEW(view);
    TtState *state = state_of(self);
    tt_controls_ensure_selection(state, &self->settled);
    if (changes & (TT_CHANGE_SUBJECT | TT_CHANGE_SELECTION | TT_CHANGE_SOURCE)) {
        TtId id = tt_state_get_selection(state);
        guint line = 0;
        const char *file = id != TT_NO_ID ? tt_state_get_source(state, &line) : NULL;
        if (!file && id != TT_NO_ID) {
            file = tt_session_function(tt_state_get_session(state), id)->file;
            line = tt_session_function(tt_state_get_session(state), id)->line;
        }
        // A library's function has no source, but the line that calls it is the one to change.
        const TtSite *site =
            file ? NULL : tt_sites_heaviest(tt_state_get_session(state), TT_NO_ID, id);
        want_place(self, site ? site->file : file, site ? site->line : line);
        self->keep = FALSE;
    }
    if (changes & (TT_CHANGE_SESSION | TT_CHANGE_SELECTION | TT_CHANGE_SOURCE))
        start_lookup(self);
}

static void on_row_selected(TtSourceView *self, guint row) {
    const TtSite *site = tt_site_rows_get(tt_table_get_data(self->table), row);
    if (site->file) {
        want_place(self, site->file, site->line);
        start_lookup(self);
    }
}

static void on_loaded(TtSourceView *self, const char *failure) {
    if (failure)
        explain(self, _("The Source Could Not Be Read"), failure);
}

static void located(gpointer owner, GStrv paths, gpointer data) {
    TtSourceView *self = owner;
    if (!paths || !self->recorded)
        return;
    g_autoptr(GVariant) moves = g_settings_get_value(tt_settings_get(), "source-moves");
    g_settings_set_value(tt_settings_get(), "source-moves",
                         tt_source_paths_add(moves, self->recorded, paths[0]));
    tt_view_queue_update(TT_VIEW(self), TT_CHANGE_SOURCE);
}

static void locate(GtkWidget *widget, const char *action, GVariant *parameter) {
    g_autofree char *name = g_filename_display_basename(TT_SOURCE_VIEW(widget)->recorded);
    g_autofree char *title = g_strdup_printf(_("Locate “%s”"), name);
    tt_files_ask(widget, &(TtFilesRequest){.title = title,
                                           .action = GTK_FILE_CHOOSER_ACTION_OPEN,
                                           .chosen = located});
}

static void edit(GtkWidget *widget, const char *action, GVariant *parameter) {
    TtSourceView *self = TT_SOURCE_VIEW(widget);
    g_autoptr(GdkAppLaunchContext) context =
        gdk_display_get_app_launch_context(gtk_widget_get_display(widget));
    g_autoptr(GError) error = NULL;
    guint line = tt_source_text_get_line(self->text);
    gboolean at_line;
    if (!tt_editor_open(tt_source_text_get_file(self->text), line, G_APP_LAUNCH_CONTEXT(context),
                        &at_line, &error))
        tt_state_toast(state_of(self), "%s", error->message);
    else if (!at_line)
        tt_state_toast(state_of(self), _("In the editor, go to line %u"), line);
}

static void constructed(GObject *object) {
    TtSourceView *self = TT_SOURCE_VIEW(object);
    G_OBJECT_CLASS(tt_source_view_parent_class)->constructed(object);
    self->table = TT_TABLE(tt_table_new(state_of(self), &tt_site_rows_table));
    adw_bin_set_child(ADW_BIN(self->table_bin), GTK_WIDGET(self->table));
    g_signal_connect_swapped(self->table, "row-selected", G_CALLBACK(on_row_selected), self);
}

static void dispose(GObject *object) {
    TtSourceView *self = TT_SOURCE_VIEW(object);
    tt_job_cancel(&self->job);
    g_clear_pointer(&self->recorded, g_free);
    G_OBJECT_CLASS(tt_source_view_parent_class)->dispose(object);
}

static void tt_source_view_class_init(TtSourceViewClass *class) {
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
    g_type_ensure(TT_TYPE_SOURCE_TEXT);
    g_type_ensure(TT_TYPE_PANE);
    gtk_widget_class_set_template_from_resource(widget,
                                                TT_RESOURCES "/views/source/source-view.ui");
    gtk_widget_class_bind_template_child(widget, TtSourceView, text);
    gtk_widget_class_bind_template_child(widget, TtSourceView, pane);
    gtk_widget_class_bind_template_child(widget, TtSourceView, path);
    gtk_widget_class_bind_template_child(widget, TtSourceView, newer);
    gtk_widget_class_bind_template_child(widget, TtSourceView, elsewhere);
    gtk_widget_class_bind_template_child(widget, TtSourceView, table_bin);
    gtk_widget_class_bind_template_callback(widget, on_loaded);
    gtk_widget_class_install_action(widget, "source.locate", NULL, locate);
    gtk_widget_class_install_action(widget, "source.edit", NULL, edit);
}

static void tt_source_view_init(TtSourceView *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_controls_complete(GTK_WIDGET(self));
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "source.edit", FALSE);
}
