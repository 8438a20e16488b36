#include "ui/document/page-private.h"

#include "ui/presentation/control-names.h"
#include "ui/recording/launch.h"

G_DEFINE_FINAL_TYPE(TtPage, tt_page, ADW_TYPE_BIN)

TtPage *tt_page_new(void) {
    return g_object_new(TT_TYPE_PAGE, NULL);
}

void tt_page_emit_changed(TtPage *self) {
    g_signal_emit_by_name(self, "changed");
}

TtState *tt_page_get_state(TtPage *self) {
    return self->state;
}

TtBrowser *tt_page_get_browser(TtPage *self) {
    return tt_state_get_session(self->state) ? TT_BROWSER(adw_bin_get_child(self->browser_bin))
                                             : NULL;
}

const char *tt_page_get_title(TtPage *self) {
    return self->title;
}

const char *tt_page_get_subtitle(TtPage *self) {
    return self->subtitle;
}

void tt_page_set_titles(TtPage *self, const char *title, const char *subtitle) {
    g_free(self->title);
    g_free(self->subtitle);
    self->title = g_strdup(title);
    self->subtitle = g_strdup(subtitle);
    tt_page_emit_changed(self);
}

void tt_page_run_aside(TtPage *self, const TtJob *job, gpointer input) {
    tt_state_run(self->state, job, input, self, &self->job_aside);
}

char *tt_page_dup_folder(TtPage *self) {
    if (tt_page_get_run(self))
        return tt_launch_path(tt_run_get_info(tt_page_get_run(self))->launch, "folder");
    return self->source.paths ? g_path_get_dirname(self->source.paths[0]) : NULL;
}

gboolean tt_page_is_working(TtPage *self) {
    return self->loading || self->writes > 0;
}

void tt_page_add_writes(TtPage *self, int count) {
    self->writes += count;
    tt_page_emit_changed(self);
}

gboolean tt_page_is_unsaved(TtPage *self) {
    const TtSession *whole = tt_state_get_whole(self->state);
    return !self->source.paths && whole && whole->functions->len > 0 && whole != self->saved;
}

static void update_autosave(TtPage *self) {
    if (!tt_page_is_unsaved(self)) {
        g_clear_pointer(&self->autosave, tt_autosave_discard);
        return;
    }
    if (!self->autosave)
        self->autosave = tt_autosave_new(self->title);
    tt_autosave_keep(self->autosave, tt_state_get_whole(self->state), tt_page_is_recording(self));
}

void tt_page_mark_saved(TtPage *self, const TtSession *session) {
    if (session != tt_state_get_whole(self->state))
        return;
    g_autoptr(TtSession) old = self->saved;
    self->saved = tt_session_ref(session);
    update_autosave(self);
    tt_page_emit_changed(self);
}

static void show_status(TtPage *self, AdwStatusPage *status, const char *title, const char *text) {
    g_autofree char *valid =
        status == self->failure ? tt_control_names_replace(text) : g_utf8_make_valid(text, -1);
    g_autofree char *markup = g_markup_escape_text(valid, -1);
    adw_status_page_set_title(status, title);
    adw_status_page_set_description(status, markup);
    gtk_stack_set_visible_child(self->stack, GTK_WIDGET(status));
}

void tt_page_show_waiting(TtPage *self, const char *title, const char *description) {
    show_status(self, self->waiting, title, description);
}

void tt_page_show_failure(TtPage *self, const char *title, const char *message) {
    gtk_widget_hide(self->separate_button);
    gtk_widget_hide(self->symbols_button);
    show_status(self, self->failure, title, message);
}

static void on_state_changed(TtPage *self, TtChanges changes) {
    if (changes & TT_CHANGE_SESSION && !self->loading)
        gtk_stack_set_visible_child(self->stack, GTK_WIDGET(self->browser_bin));
    if (changes & TT_CHANGE_SESSION)
        update_autosave(self);
    if (changes & (TT_CHANGE_SESSION | TT_CHANGE_SELECTION | TT_CHANGE_BASELINE))
        tt_page_emit_changed(self);
}

static void dispose(GObject *object) {
    TtPage *self = TT_PAGE(object);
    g_signal_handlers_disconnect_by_data(self->state, self);
    self->panel = NULL;
    g_clear_pointer(&self->autosave, tt_autosave_discard);
    tt_job_cancel(&self->job_aside);
    tt_page_stop_loading(self);
    g_ptr_array_set_size(self->monitors, 0);
    G_OBJECT_CLASS(tt_page_parent_class)->dispose(object);
    tt_state_cancel(self->state);
}

static void finalize(GObject *object) {
    TtPage *self = TT_PAGE(object);
    g_object_unref(self->state);
    g_ptr_array_unref(self->monitors);
    g_clear_pointer(&self->saved, tt_session_unref);
    tt_input_files_clear(&self->source);
    g_free(self->title);
    g_free(self->subtitle);
    G_OBJECT_CLASS(tt_page_parent_class)->finalize(object);
}

static void tt_page_class_init(TtPageClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    g_signal_new("changed", TT_TYPE_PAGE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    gtk_widget_class_set_template_from_resource(widget_class, TT_RESOURCES "/document/page.ui");
    gtk_widget_class_bind_template_child(widget_class, TtPage, changed_bar);
    gtk_widget_class_bind_template_child(widget_class, TtPage, paned);
    gtk_widget_class_bind_template_child(widget_class, TtPage, stack);
    gtk_widget_class_bind_template_child(widget_class, TtPage, waiting);
    gtk_widget_class_bind_template_child(widget_class, TtPage, failure);
    gtk_widget_class_bind_template_child(widget_class, TtPage, progress);
    gtk_widget_class_bind_template_child(widget_class, TtPage, separate_button);
    gtk_widget_class_bind_template_child(widget_class, TtPage, symbols_button);
    gtk_widget_class_bind_template_child(widget_class, TtPage, browser_bin);
    gtk_widget_class_bind_template_callback(widget_class, gtk_widget_hide);
}

static void tt_page_init(TtPage *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    self->title = g_strdup("");
    self->subtitle = g_strdup("");
    self->state = tt_state_new();
    self->monitors = g_ptr_array_new_with_free_func(g_object_unref);
    g_signal_connect_swapped(self->state, "changed", G_CALLBACK(on_state_changed), self);
    adw_bin_set_child(self->browser_bin, g_object_new(TT_TYPE_BROWSER, "state", self->state, NULL));
}
