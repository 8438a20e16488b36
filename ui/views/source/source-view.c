#include "ui/views/source/source-view.h"

#include "data/presentation/units.h"
#include "data/symbols/source-file.h"
#include "ui/dialogs/files.h"
#include "ui/util/settings.h"
#include "ui/views/source/call-sites.h"
#include "ui/views/source/code-pane.h"
#include "ui/views/source/editor.h"
#include "ui/views/source/source-paths.h"
#include "ui/views/source/source-text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/pane.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

enum { LISTED_LINES = 5 };

struct _TtSourceView {
    TtView parent;
    // From the template.
    TtSourceText *text;
    TtPane *pane;
    GtkWidget *path, *newer, *elsewhere, *table_bin, *code_bin, *code_button;
    GtkPaned *texts;
    TtTable *table;
    TtCodePane *code;
    // Owned.
    GCancellable *job;
    char *recorded; // The file to show, as the profile names it; or NULL.

    guint arranging;
    gboolean settled;
    guint line;            // To go to once the file is found; 0 to stay.
    gboolean to_hottest;   // Go to the hottest line instead, if there is one.
    gboolean keep;         // The table keeps its place.
    gboolean reveals_code; // The machine code follows to that line.
    gboolean lacks_source;
};

typedef struct {
    TtSession *session;
    TtId function;
    char *recorded;
    GVariant *moves;
    // The answer.
    char *path;
    gint64 modified;
    TtSourceMatch match;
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

// That of the function whose lines are in the file, which may be a caller of the selected one.
static const TtModule *module_of(const Lookup *lookup) {
    TtId owner = lookup->function;
    for (guint row = 0; row < lookup->rows->sites->len; row++)
        if (g_strcmp0(tt_site_rows_get(lookup->rows, row)->file, lookup->recorded) == 0)
            owner = tt_site_rows_get(lookup->rows, row)->caller;
    return tt_session_module_of(lookup->session, tt_session_function(lookup->session, owner));
}

static gpointer look_up(gpointer input, GCancellable *cancellable, GError **error) {
    Lookup *lookup = input;
    GStatBuf status;
    lookup->rows = tt_site_rows_new(lookup->session, lookup->function);
    lookup->match = TT_SOURCE_UNUSABLE;
    if (!lookup->recorded)
        return lookup;
    const TtModule *module = module_of(lookup);
    lookup->path = tt_source_paths_find(lookup->moves, lookup->recorded);
    if (lookup->path)
        lookup->match =
            tt_source_file_match(lookup->session, module, lookup->recorded, lookup->path);
    char *fetched = lookup->match == TT_SOURCE_SAME
                        ? NULL
                        : tt_source_file_fetch(lookup->session, module, lookup->recorded,
                                               &(TtDownload){.cancellable = cancellable});
    if (fetched) {
        g_free(lookup->path);
        lookup->path = fetched;
        lookup->match = TT_SOURCE_SAME;
    }
    if (lookup->path && g_stat(lookup->path, &status) == 0)
        lookup->modified = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
    lookup->lines = tt_source_lines_new(lookup->session, lookup->recorded, lookup->function);
    return lookup;
}

// Where there is no source, the machine code is all there is to see.
static void update_code(TtSourceView *self) {
    gboolean asked = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->code_button));
    gtk_widget_set_visible(self->code_bin, asked || self->lacks_source);
    gtk_widget_set_visible(GTK_WIDGET(self->pane), !self->lacks_source);
}

// Two margins leave no room for text side by side in a narrow view.
static gboolean arrange(gpointer data) {
    enum { WIDE = 1000 };
    TtSourceView *self = data;
    self->arranging = 0;
    GtkOrientation wanted = gtk_widget_get_width(GTK_WIDGET(self)) >= WIDE
                                ? GTK_ORIENTATION_HORIZONTAL
                                : GTK_ORIENTATION_VERTICAL;
    if (wanted != gtk_orientable_get_orientation(GTK_ORIENTABLE(self->texts))) {
        gtk_orientable_set_orientation(GTK_ORIENTABLE(self->texts), wanted);
        gtk_paned_set_position(self->texts, -1);
    }
    return G_SOURCE_REMOVE;
}

static void queue_arrange(TtSourceView *self) {
    if (!self->arranging)
        self->arranging = g_idle_add(arrange, self);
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

// The profile has its lines' times even without their text.
static void explain_with_lines(TtSourceView *self, const Lookup *lookup, const char *title,
                               const char *reason) {
    g_autoptr(GString) text = g_string_new(reason);
    for (guint i = 0; i < MIN(lookup->lines->hot->len, LISTED_LINES); i++) {
        guint line = g_array_index(lookup->lines->hot, guint, i);
        g_autofree char *share =
            tt_units_spent_share(lookup->session, tt_source_lines_find(lookup->lines, line)->tree);
        g_string_append(text, i == 0 ? "\n\n" : "\n");
        g_string_append_printf(text, _("Line %u: %s"), line, share);
    }
    explain(self, title, text->str);
}

static void show_source(TtSourceView *self, Lookup *lookup) {
    guint hottest = self->to_hottest ? tt_source_lines_step(lookup->lines, 0, 1) : 0;
    guint line = self->line && hottest ? hottest : self->line;
    tt_pane_show_content(self->pane);
    gtk_widget_set_visible(self->newer, lookup->match == TT_SOURCE_NEWER);
    gtk_widget_set_visible(self->elsewhere,
                           !tt_session_function(lookup->session, lookup->function)->file);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "source.edit", TRUE);
    tt_source_text_load(self->text, lookup->path, lookup->modified);
    tt_source_text_set_lines(self->text, g_steal_pointer(&lookup->lines));
    if (line) {
        tt_source_text_go_to(self->text, line);
        tt_code_pane_mark(self->code, self->recorded, line, self->reveals_code);
    }
    self->line = 0;
}

static void show_file(gpointer owner, gpointer result, const GError *error) {
    TtSourceView *self = owner;
    Lookup *lookup = result;
    guint sites = lookup->rows->sites->len;
    const TtFunction *function = tt_session_function(lookup->session, lookup->function);
    self->lacks_source = !lookup->recorded && function->address && lookup->session->info.method;
    update_code(self);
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
        if (self->lacks_source)
            gtk_label_set_text(GTK_LABEL(self->path), _("No source. Build it with -g."));
    } else if (!lookup->path) {
        g_autofree char *text = g_strdup_printf(
            _("“%s” is not there. If it has moved, locate it, and the files around it will be "
              "found too."),
            name);
        explain_with_lines(self, lookup, _("Source Not Found"), text);
    } else if (lookup->match == TT_SOURCE_UNUSABLE) {
        explain(self, _("The Source Could Not Be Read"),
                _("The file is empty, or too large to be source code."));
    } else if (lookup->match == TT_SOURCE_CHANGED) {
        explain_with_lines(self, lookup, _("The Source Has Changed"),
                           _("The figures would stand beside the wrong lines. Locate the file that "
                             "the program was built from, or profile it again."));
    } else {
        show_source(self, lookup);
    }
}

static void start_lookup(TtSourceView *self) {
    static const TtJob job = {look_up, show_file, free_lookup, NULL};
    TtId function = tt_state_get_selection(state_of(self));
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "source.locate", self->recorded != NULL);
    if (function == TT_NO_ID) {
        tt_job_cancel(&self->job);
        self->lacks_source = FALSE;
        update_code(self);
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
    self->to_hottest = FALSE;
    self->reveals_code = TRUE;
}

static void update(TtView *view, TtChanges changes) {
    TtSourceView *self = TT_SOURCE_VIEW(view);
    TtState *state = state_of(self);
    tt_controls_ensure_selection(state, &self->settled);
    if (changes & (TT_CHANGE_SUBJECT | TT_CHANGE_SELECTION | TT_CHANGE_SOURCE)) {
        TtId id = tt_state_get_selection(state);
        guint line = 0;
        const char *file = id != TT_NO_ID ? tt_state_get_source(state, &line) : NULL;
        gboolean is_asked = file != NULL;
        if (!file && id != TT_NO_ID) {
            file = tt_session_function(tt_state_get_session(state), id)->file;
            line = tt_session_function(tt_state_get_session(state), id)->line;
        }
        // A library's function has no source, but the line that calls it is the one to change.
        const TtSite *site =
            file ? NULL : tt_sites_heaviest(tt_state_get_session(state), TT_NO_ID, id);
        want_place(self, site ? site->file : file, site ? site->line : line);
        self->to_hottest = !is_asked && !site;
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

static void on_line_selected(TtSourceView *self) {
    tt_code_pane_mark(self->code, self->recorded, tt_source_text_get_line(self->text), TRUE);
}

static void on_instruction_selected(TtSourceView *self) {
    const TtCodeRow *row = tt_code_pane_get_row(self->code);
    if (!row || !row->file)
        return;
    guint line = self->recorded ? tt_code_row_line_in(row, self->recorded) : 0;
    if (line) {
        tt_source_text_go_to(self->text, line);
        tt_code_pane_mark(self->code, self->recorded, line, FALSE);
        return;
    }
    want_place(self, row->file, row->line);
    self->reveals_code = FALSE;
    start_lookup(self);
}

static void on_line_activated(TtSourceView *self) {
    const TtSourceLines *lines = tt_source_text_get_lines(self->text);
    TtSourceTarget target;
    if (!lines || !tt_source_lines_follow(lines, self->recorded,
                                          tt_source_text_get_line(self->text), &target))
        return;
    if (target.body) {
        want_place(self, target.body->file, target.body->line);
        start_lookup(self);
    } else {
        tt_state_select(state_of(self),
                        tt_state_follow(state_of(self), lines->session, target.function));
    }
}

static void step(GtkWidget *widget, const char *action, GVariant *parameter) {
    TtSourceView *self = TT_SOURCE_VIEW(widget);
    int direction = g_str_equal(action, "source.cooler") ? 1 : -1;
    if (self->lacks_source || gtk_widget_get_focus_child(self->code_bin))
        tt_code_pane_step(self->code, direction);
    else
        tt_source_text_step(self->text, direction);
}

static void add_shortcut(GtkShortcutController *shortcuts, const char *key, const char *action) {
    gtk_shortcut_controller_add_shortcut(
        shortcuts,
        gtk_shortcut_new(gtk_shortcut_trigger_parse_string(key), gtk_named_action_new(action)));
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
    self->code = g_object_new(TT_TYPE_CODE_PANE, "state", state_of(self), NULL);
    adw_bin_set_child(ADW_BIN(self->code_bin), GTK_WIDGET(self->code));
    g_signal_connect_swapped(self->code, "place-selected", G_CALLBACK(on_instruction_selected),
                             self);
    g_settings_bind(tt_settings_get(), "show-code", self->code_button, "active",
                    G_SETTINGS_BIND_DEFAULT);
    // These work wherever the focus is, and come before the keys of the panes around the view.
    GtkEventController *shortcuts = gtk_shortcut_controller_new();
    gtk_event_controller_set_propagation_phase(shortcuts, GTK_PHASE_CAPTURE);
    gtk_shortcut_controller_set_scope(GTK_SHORTCUT_CONTROLLER(shortcuts),
                                      GTK_SHORTCUT_SCOPE_GLOBAL);
    add_shortcut(GTK_SHORTCUT_CONTROLLER(shortcuts), "F8", "source.cooler");
    add_shortcut(GTK_SHORTCUT_CONTROLLER(shortcuts), "<Shift>F8", "source.hotter");
    gtk_widget_add_controller(GTK_WIDGET(self), shortcuts);
}

static void dispose(GObject *object) {
    TtSourceView *self = TT_SOURCE_VIEW(object);
    tt_job_cancel(&self->job);
    g_clear_pointer(&self->recorded, g_free);
    g_clear_handle_id(&self->arranging, g_source_remove);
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
    gtk_widget_class_bind_template_child(widget, TtSourceView, code_bin);
    gtk_widget_class_bind_template_child(widget, TtSourceView, texts);
    gtk_widget_class_bind_template_callback(widget, queue_arrange);
    gtk_widget_class_bind_template_child(widget, TtSourceView, code_button);
    gtk_widget_class_bind_template_callback(widget, on_line_selected);
    gtk_widget_class_bind_template_callback(widget, on_line_activated);
    gtk_widget_class_bind_template_callback(widget, update_code);
    gtk_widget_class_install_action(widget, "source.cooler", NULL, step);
    gtk_widget_class_install_action(widget, "source.hotter", NULL, step);
    gtk_widget_class_install_action(widget, "source.locate", NULL, locate);
    gtk_widget_class_install_action(widget, "source.edit", NULL, edit);
}

static void tt_source_view_init(TtSourceView *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_controls_complete(GTK_WIDGET(self));
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "source.edit", FALSE);
}
