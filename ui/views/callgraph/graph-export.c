#include "ui/views/callgraph/graph-export.h"

#include "data/formats/dot/dot.h"
#include "data/formats/io/output.h"
#include "data/formats/overwrite.h"
#include "ui/dialogs/files.h"
#include "ui/dialogs/message.h"
#include "ui/views/callgraph/graph-dot.h"
#include "ui/views/callgraph/graph-paint.h"

#include <glib/gi18n.h>

typedef struct {
    const char *name;
    GBytes *(*paint)(const TtGraphModel *model, GError **error); // NULL for the DOT text.
} Format;

static const Format formats[] = {
    {"svg", tt_graph_model_to_svg}, {"png", tt_graph_model_to_png}, {"dot", NULL}};

typedef struct {
    TtView *view;
    TtGraphModel *model;
    const Format *format;
    char *path;
    GStrv inputs; // The files that the tab shows; NULL for a recording.
} Export;

static void free_export(gpointer data) {
    g_autofree Export *export = data;
    g_clear_object(&export->view);
    tt_graph_model_unref(export->model);
    g_strfreev(export->inputs);
    g_free(export->path);
}

static gpointer write_file(gpointer input, GCancellable *cancellable, GError **error) {
    const Export *export = input;
    const TtGraphModel *model = export->model;
    g_autofree char *backup = NULL;
    if (!tt_overwrite_check_export(export->path, export->format->name,
                                   (const char *const *)export->inputs, FALSE, &backup, error))
        return NULL;
    g_autoptr(TtOutput) output = tt_output_open(export->path, TT_OUTPUT_SHARED, error);
    if (!output)
        return NULL;
    if (export->format->paint) {
        g_autoptr(GBytes) image = export->format->paint(model, error);
        if (!image)
            return NULL;
        fwrite(g_bytes_get_data(image, NULL), 1, g_bytes_get_size(image), tt_output_stream(output));
    } else if (model->differential) {
        tt_graph_model_write_dot(model, tt_output_stream(output));
    } else {
        g_autoptr(TtCosts) costs = tt_costs_new(model->session, NULL, NULL);
        tt_dot_write_graph(model->session, costs, model->pruned, &(TtWriteOptions){0},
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
    export->inputs = g_strdupv(tt_state_get_input_paths(tt_view_get_state(view)));
    tt_job_start_held(&job, export, export);
}

void tt_graph_export(TtView *view, const TtGraphModel *model, const char *format) {
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!g_str_equal(format, formats[i].name))
            continue;
        Export export = {.model = tt_graph_model_ref(model), .format = &formats[i]};
        g_autofree char *name = g_strconcat("call-graph.", format, NULL);
        tt_files_ask(view, &(TtFilesRequest){.title = _("Export Graph"),
                                             .action = GTK_FILE_CHOOSER_ACTION_SAVE,
                                             .name = name,
                                             .chosen = chosen,
                                             .data = g_memdup2(&export, sizeof export),
                                             .free_data = free_export});
    }
}
