#include "ui/document/saving.h"

#include "data/formats/overwrite.h"
#include "ui/dialogs/files.h"
#include "ui/dialogs/message.h"
#include "ui/document/recent.h"

#include <glib/gi18n.h>

typedef struct {
    TtPage *page;
    TtSession *session; // NULL for the tab's whole session, as it is once the file is chosen.
    const TtFormat *format;
    const char *order;
    gboolean with_arguments;
    void (*then)(TtPage *page, gboolean saved);
    char *path, *backup;
    GStrv inputs; // The files that the tab shows; NULL for a recording.
    GPtrArray *notes;
} Saving;

static void free_saving(gpointer data) {
    g_autofree Saving *saving = data;
    g_clear_object(&saving->page);
    g_clear_pointer(&saving->session, tt_session_unref);
    g_clear_pointer(&saving->notes, g_ptr_array_unref);
    g_strfreev(saving->inputs);
    g_free(saving->backup);
    g_free(saving->path);
}

static gpointer write_file(gpointer input, GCancellable *cancellable, GError **error) {
    Saving *saving = input;
    if (!tt_overwrite_check_export(saving->path, saving->format->name,
                                   (const char *const *)saving->inputs, FALSE, &saving->backup,
                                   error))
        return saving;
    TtWriteOptions options = {.order = saving->order,
                              .notes = saving->notes,
                              .with_arguments = saving->with_arguments,
                              .backup = saving->backup};
    tt_formats_write(saving->session, saving->format->name, saving->path, &options, error);
    return saving;
}

static void report(Saving *saving) {
    g_autofree char *name = g_filename_display_basename(saving->path);
    g_autofree char *old = saving->backup ? g_filename_display_basename(saving->backup) : NULL;
    g_autofree char *text =
        old ? g_strdup_printf(_("Saved “%s”, and kept the earlier profile as “%s”"), name, old)
            : g_strdup_printf(_("Saved “%s”"), name);
    if (saving->notes->len > 0)
        tt_message_show_list(GTK_WIDGET(saving->page), text, saving->notes);
    else
        tt_state_toast(tt_page_get_state(saving->page), "%s", text);
    if (saving->format->is_session) {
        tt_recent_add(saving->path);
        tt_page_mark_saved(saving->page, saving->session);
    }
}

static void written(gpointer owner, gpointer result, const GError *error) {
    Saving *saving = result;
    tt_page_add_writes(saving->page, -1);
    if (error)
        tt_message_show(GTK_WIDGET(saving->page), _("Could Not Save the File"), error->message);
    else
        report(saving);
    if (saving->then && gtk_widget_get_root(GTK_WIDGET(saving->page)))
        saving->then(saving->page, !error);
}

static void chosen(gpointer page, GStrv paths, gpointer data) {
    static const TtJob job = {write_file, written, free_saving, NULL};
    Saving *saving = data;
    if (!paths) {
        if (saving->then)
            saving->then(page, FALSE);
        free_saving(saving);
        return;
    }
    if (!saving->session)
        saving->session = tt_session_ref(tt_state_get_whole(tt_page_get_state(page)));
    saving->page = g_object_ref(page);
    saving->path = g_strdup(paths[0]);
    const TtInputFiles *source = tt_page_get_source(page);
    saving->inputs = source ? g_strdupv(source->paths) : NULL;
    saving->notes = g_ptr_array_new_with_free_func(g_free);
    tt_page_add_writes(page, 1);
    tt_job_start_held(&job, saving, NULL);
}

static void ask(TtPage *page, const char *title, const char *name, const Saving *saving) {
    g_autofree char *folder = tt_page_dup_folder(page);
    tt_files_ask(page, &(TtFilesRequest){title, GTK_FILE_CHOOSER_ACTION_SAVE, FALSE, folder, name,
                                         chosen, g_memdup2(saving, sizeof *saving), free_saving});
}

void tt_saving_save(TtPage *page, void (*then)(TtPage *page, gboolean saved)) {
    gsize count;
    const char *title = tt_page_get_title(page);
    g_autofree char *name =
        g_strconcat(title, g_str_has_suffix(title, ".ticktree") ? "" : ".ticktree", NULL);
    ask(page, _("Save Session"), name, &(Saving){.format = tt_formats_list(&count), .then = then});
}

void tt_saving_export(TtPage *page, const TtSession *session, const TtFormat *format,
                      const char *order, gboolean with_arguments) {
    ask(page, _("Export"), format->file_name,
        &(Saving){.session = tt_session_ref(session),
                  .format = format,
                  .order = order,
                  .with_arguments = with_arguments});
}
