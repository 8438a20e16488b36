#include "ui/views/graph-export.h"

#include "data/formats/dot.h"
#include "data/formats/output.h"
#include "data/formats/overwrite.h"
#include "ui/dialogs/files.h"
#include "ui/dialogs/message.h"
#include "ui/page.h"
#include "ui/views/scene-dot.h"
#include "ui/views/scene-paint.h"

#include <glib/gi18n.h>

typedef struct {
    const char *name;
    GBytes *(*paint)(const TtScene *scene, GError **error); // NULL for the DOT text.
} Format;

static const Format formats[] = {{"svg", tt_scene_to_svg}, {"png", tt_scene_to_png}, {"dot", NULL}};

typedef struct {
    TtView *view;
    TtScene *scene;
    const Format *format;
    char *path;
    GStrv inputs; // The files that the tab shows; NULL for a recording.
} Export;

static void free_export(gpointer data) {
    g_autofree Export *export = data;
    g_clear_object(&export->view);
    tt_scene_unref(export->scene);
    g_strfreev(export->inputs);
    g_free(export->path);
}

static gpointer write_file(gpointer input, GCancellable *cancellable, GError **error) {
    const Export *export = input;
    const TtScene *scene = export->scene;
    g_autofree char *backup = NULL;
    if (!tt_overwrite_check_export(export->path, export->format->name,
                                   (const char *const *)export->inputs, FALSE, &backup, error))
        return NULL;
    g_autoptr(TtOutput) output = tt_output_open(export->path, TT_OUTPUT_SHARED, error);
    if (!output)
        return NULL;
    if (export->format->paint) {
        g_autoptr(GBytes) image = export->format->paint(scene, error);
        if (!image)
            return NULL;
        fwrite(g_bytes_get_data(image, NULL), 1, g_bytes_get_size(image), tt_output_stream(output));
    } else if (scene->differential) {
        tt_scene_write_dot(scene, tt_output_stream(output));
    } else {
        g_autoptr(TtCosts) costs = tt_costs_new(scene->session, NULL, NULL);
        tt_dot_write_graph(scene->session, costs, scene->pruned, &(TtWriteOptions){0},
                           tt_output_stream(output));
    }
    return tt_output_commit(output, backup, error) ? input : NULL;
}

static void written(gpointer owner, gpointer result, const GError *error) {
    Export *export = owner;
    g_autofree char *name = g_filename_display_basename(export->path);
    if (error)
        tt_message_show(GTK_WIDGET(export->view), _("Could Not Save the File"), error->message);
    else
        tt_state_toast(tt_view_get_state(export->view), _("Exported “%s”"), name);
}

static void chosen(gpointer view, GStrv paths, gpointer data) {
    static const TtJob job = {write_file, written, free_export, NULL};
    Export *export = data;
    if (!paths) {
        free_export(export);
        return;
    }
    export->view = g_object_ref(view);
    export->path = g_strdup(paths[0]);
    const TtSource *source =
        tt_page_get_source(TT_PAGE(gtk_widget_get_ancestor(view, TT_TYPE_PAGE)));
    export->inputs = source ? g_strdupv(source->paths) : NULL;
    tt_job_start_held(&job, export, export);
}

void tt_graph_export(TtView *view, const TtScene *scene, const char *format) {
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!g_str_equal(format, formats[i].name))
            continue;
        Export export = {.scene = tt_scene_ref(scene), .format = &formats[i]};
        g_autofree char *name = g_strconcat("call-graph.", format, NULL);
        tt_files_ask(view, &(TtFilesRequest){.title = _("Export Graph"),
                                             .action = GTK_FILE_CHOOSER_ACTION_SAVE,
                                             .name = name,
                                             .chosen = chosen,
                                             .data = g_memdup2(&export, sizeof export),
                                             .free_data = free_export});
    }
}
