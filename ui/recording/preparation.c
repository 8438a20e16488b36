#include "ui/recording/preparation.h"

#include <glib/gi18n.h>

struct _TtPreparation {
    GObject parent;
    int modules; // Those under way.
    char *text;
    double part;
};

typedef struct {
    TtPreparation *preparation;
    char *name;
    double part;
} Report;

G_DEFINE_FINAL_TYPE(TtPreparation, tt_preparation, G_TYPE_OBJECT)

static gboolean take_report(gpointer data) {
    g_autofree Report *report = data;
    g_autofree char *name = report->name;
    g_autoptr(TtPreparation) self = report->preparation;
    self->modules += (report->part == 0) - (report->part == 1);
    if (report->part < 1 || self->modules == 0)
        g_clear_pointer(&self->text, g_free);
    if (report->part < 1)
        self->text = g_strdup_printf(_("Preparing (%.0f%%) to count the calls of “%s”"),
                                     100 * report->part, name);
    self->part = report->part;
    g_signal_emit_by_name(self, "changed");
    return G_SOURCE_REMOVE;
}

static void on_progress(const char *path, double part, GObject *self) {
    Report report = {TT_PREPARATION(g_object_ref(self)), g_filename_display_basename(path), part};
    g_idle_add_full(G_PRIORITY_DEFAULT, take_report, g_memdup2(&report, sizeof report), NULL);
}

void tt_preparation_follow(TtPreparation *self, TtRecordOptions *options) {
    options->on_progress = on_progress;
    g_set_object(&options->progress_data, G_OBJECT(self));
}

const char *tt_preparation_get_text(TtPreparation *self) {
    return self->text;
}

double tt_preparation_get_part(TtPreparation *self) {
    return self->part;
}

static void finalize(GObject *object) {
    g_free(TT_PREPARATION(object)->text);
    G_OBJECT_CLASS(tt_preparation_parent_class)->finalize(object);
}

static void tt_preparation_class_init(TtPreparationClass *class) {
    G_OBJECT_CLASS(class)->finalize = finalize;
    g_signal_new("changed", TT_TYPE_PREPARATION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 0);
}

static void tt_preparation_init(TtPreparation *self) {}
