#include "ui/dialogs/files.h"

typedef struct {
    GtkWidget *owner;
    TtFilesChosen chosen;
    gpointer data;
    GDestroyNotify free_data;
} Question;

static GStrv chosen_paths(GtkFileChooser *chooser) {
    g_autoptr(GListModel) files = gtk_file_chooser_get_files(chooser);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (guint i = 0; i < g_list_model_get_n_items(files); i++) {
        g_autoptr(GFile) file = g_list_model_get_item(files, i);
        if (g_file_peek_path(file))
            g_strv_builder_add(paths, g_file_peek_path(file));
    }
    return g_strv_builder_end(paths);
}

static void on_response(GtkFileChooser *chooser, int response, gpointer data) {
    g_autofree Question *question = data;
    g_auto(GStrv) paths = response == GTK_RESPONSE_ACCEPT ? chosen_paths(chooser) : NULL;
    if (gtk_widget_get_root(question->owner))
        question->chosen(question->owner, paths && *paths ? paths : NULL, question->data);
    else if (question->free_data)
        question->free_data(question->data);
    g_object_unref(question->owner);
    g_object_unref(chooser);
}

void tt_files_ask(gpointer owner, const TtFilesRequest *request) {
    GtkFileChooserNative *dialog = gtk_file_chooser_native_new(
        request->title, GTK_WINDOW(gtk_widget_get_root(owner)), request->action, NULL, NULL);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
    g_autoptr(GFile) folder = g_file_new_for_path(request->folder ? request->folder : ".");
    gtk_file_chooser_set_current_folder(chooser, folder, NULL);
    gtk_file_chooser_set_select_multiple(chooser, request->multiple);
    if (request->name)
        gtk_file_chooser_set_current_name(chooser, request->name);
    Question question = {g_object_ref(owner), request->chosen, request->data, request->free_data};
    g_signal_connect(dialog, "response", G_CALLBACK(on_response),
                     g_memdup2(&question, sizeof question));
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(dialog), TRUE);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(dialog));
}
