#include "ui/browser/names-bar.h"

#include "data/analysis/naming/naming.h"
#include "data/presentation/diagnostics.h"
#include "data/presentation/units.h"
#include "ui/dialogs/files.h"

#include <glib/gi18n.h>

enum { PROGRESS_MS = 100 };

// Shared with the worker.
typedef struct {
    TtSession *session;
    char *symbols;
    GPtrArray *problems;
    GMutex lock; // Guards the rest.
    char *name;  // Of what is being downloaded, or NULL.
    double fraction;
} Search;

struct _TtNamesBar {
    TtView parent;
    // Children.
    GtkWidget *bar, *label, *progress, *cancel, *locate;
    // Owned.
    GCancellable *job;
    Search *search;
    TtSession *sought; // The latest whole session that was searched for.

    guint timer;
};

G_DEFINE_FINAL_TYPE(TtNamesBar, tt_names_bar, TT_TYPE_VIEW)

static TtState *state_of(TtNamesBar *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static void clear_search(gpointer data) {
    Search *search = data;
    tt_session_unref(search->session);
    g_ptr_array_unref(search->problems);
    g_free(search->symbols);
    g_free(search->name);
    g_mutex_clear(&search->lock);
}

static void release_search(gpointer search) {
    g_atomic_rc_box_release_full(search, clear_search);
}

static void note_progress(const char *name, gint64 bytes, gint64 total, gpointer data) {
    Search *search = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
    g_free(search->name);
    search->name = g_strdup(name);
    search->fraction = total > 0 ? (double)bytes / (double)total : 0;
}

static gpointer seek(gpointer input, GCancellable *cancellable, GError **error) {
    Search *search = input;
    TtDownload download = {cancellable, note_progress, search};
    return tt_naming_complete(search->session, &(TtModuleSearch){search->symbols, &download},
                              search->problems, error);
}

// Takes `text`, which is NULL to hide the bar.
static void show(TtNamesBar *self, char *text, gboolean downloading) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    g_free(text);
    gtk_label_set_text(GTK_LABEL(self->label), valid);
    gtk_widget_set_visible(self->bar, valid != NULL);
    gtk_widget_set_visible(self->progress, downloading);
    gtk_widget_set_visible(self->cancel, downloading);
    gtk_widget_set_visible(self->locate, !downloading);
}

static gboolean show_progress(gpointer data) {
    TtNamesBar *self = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->search->lock);
    if (self->search->name)
        show(self, g_strdup_printf(_("Downloading names for “%s”"), self->search->name), TRUE);
    gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(self->progress), self->search->fraction);
    return G_SOURCE_CONTINUE;
}

static void stop(TtNamesBar *self) {
    tt_job_cancel(&self->job);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_pointer(&self->search, release_search);
}

static void stop_and_advise(TtNamesBar *self) {
    stop(self);
    const TtSession *session = tt_state_get_whole(state_of(self));
    double share = 0;
    TtId module = tt_diagnostics_nameless_module(session, &share);
    g_autofree char *percent = tt_units_percent(share);
    show(self,
         module == TT_NO_ID
             ? NULL
             : g_strdup_printf(
                   _("%s of the total is in functions of “%s” that have no names. Its debug "
                     "package, or DEBUGINFOD_URLS, gives them when this profile is next opened."),
                   percent, tt_session_module_name(session, module)),
         FALSE);
}

static void remember(TtNamesBar *self, const TtSession *session) {
    g_autoptr(TtSession) old = self->sought;
    self->sought = tt_session_ref(session);
}

static void found(gpointer owner, gpointer result, const GError *error) {
    TtNamesBar *self = owner;
    g_autoptr(TtSession) named = result;
    const Search *search = self->search;
    if (error || search->problems->len > 0)
        tt_state_toast(state_of(self), "%s",
                       error ? error->message : (const char *)search->problems->pdata[0]);
    if (named && named != search->session &&
        search->session == tt_state_get_whole(state_of(self))) {
        remember(self, named);
        tt_state_set_session(state_of(self), named, FALSE);
    }
    stop_and_advise(self);
}

static void start(TtNamesBar *self, const char *symbols) {
    static const TtJob job = {seek, found, release_search, (GDestroyNotify)tt_session_unref};
    stop(self);
    remember(self, tt_state_get_whole(state_of(self)));
    self->search = g_atomic_rc_box_new0(Search);
    self->search->session = tt_session_ref(self->sought);
    self->search->symbols = g_strdup(symbols);
    self->search->problems = g_ptr_array_new_with_free_func(g_free);
    g_mutex_init(&self->search->lock);
    self->timer = g_timeout_add(PROGRESS_MS, show_progress, self);
    tt_job_start(&job, g_atomic_rc_box_acquire(self->search), self, &self->job, NULL, NULL);
}

static void update(TtView *view, TtChanges changes) {
    TtNamesBar *self = TT_NAMES_BAR(view);
    const TtSession *whole = tt_state_get_whole(state_of(self));
    if (whole == self->sought)
        return;
    if (whole->info.method && !tt_state_get_recording(state_of(self))) {
        start(self, NULL);
    } else {
        stop(self);
        show(self, NULL, FALSE);
    }
}

static void located(gpointer owner, GStrv paths, gpointer data) {
    if (paths)
        start(owner, paths[0]);
}

static void locate(TtNamesBar *self) {
    tt_files_ask(self, &(TtFilesRequest){.title = _("Locate a Debug File or an Unstripped Copy"),
                                         .action = GTK_FILE_CHOOSER_ACTION_OPEN,
                                         .chosen = located});
}

static void dispose(GObject *object) {
    TtNamesBar *self = TT_NAMES_BAR(object);
    stop(self);
    g_clear_pointer(&self->sought, tt_session_unref);
    G_OBJECT_CLASS(tt_names_bar_parent_class)->dispose(object);
}

static void tt_names_bar_class_init(TtNamesBarClass *class) {
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
}

static void tt_names_bar_init(TtNamesBar *self) {
    self->bar = g_object_new(GTK_TYPE_BOX, "spacing", 12, "name", "names", "visible", FALSE, NULL);
    self->label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.F, "hexpand", TRUE, "wrap", TRUE,
                               "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);
    self->progress = g_object_new(GTK_TYPE_PROGRESS_BAR, "valign", GTK_ALIGN_CENTER, NULL);
    self->cancel = gtk_button_new_with_label(_("Cancel"));
    self->locate = gtk_button_new_with_label(_("Locate Debug File…"));
    GtkWidget *children[] = {self->label, self->progress, self->cancel, self->locate};
    for (gsize i = 0; i < G_N_ELEMENTS(children); i++)
        gtk_box_append(GTK_BOX(self->bar), children[i]);
    gtk_widget_add_css_class(self->bar, "view-notice");
    adw_bin_set_child(ADW_BIN(self), self->bar);
    g_signal_connect_swapped(self->cancel, "clicked", G_CALLBACK(stop_and_advise), self);
    g_signal_connect_swapped(self->locate, "clicked", G_CALLBACK(locate), self);
}
