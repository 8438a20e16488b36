#include "ui/window/start-page.h"

#include "ui/document/loading.h"
#include "ui/document/recent.h"

enum { MOST_FILES = 5 };

struct _TtStartPage {
    AdwBin parent;
    GtkWidget *recent, *files;
};

G_DEFINE_FINAL_TYPE(TtStartPage, tt_start_page, ADW_TYPE_BIN)

static GtkWidget *new_row(char *path) {
    TtInputFiles source = {.paths = (char *[]){path, NULL}};
    g_autofree char *title = tt_input_files_title(&source);
    g_autofree char *folder = tt_input_files_folder(&source);
    GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "use-markup", FALSE, "activatable", TRUE,
                                  "title-lines", 1, "subtitle-lines", 1, NULL);
    g_object_set(row, "title", title, "subtitle", folder, NULL);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(row), "^ay", path);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(row), "win.open-path");
    adw_action_row_add_suffix(ADW_ACTION_ROW(row),
                              gtk_image_new_from_icon_name("go-next-symbolic"));
    return row;
}

static void map(GtkWidget *widget) {
    TtStartPage *self = TT_START_PAGE(widget);
    for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index(GTK_LIST_BOX(self->files), 0));)
        gtk_list_box_remove(GTK_LIST_BOX(self->files), GTK_WIDGET(row));
    g_auto(GStrv) paths = tt_recent_list(MOST_FILES);
    for (char **path = paths; *path; path++)
        gtk_list_box_append(GTK_LIST_BOX(self->files), new_row(*path));
    gtk_widget_set_visible(self->recent, *paths != NULL);
    GTK_WIDGET_CLASS(tt_start_page_parent_class)->map(widget);
}

static void tt_start_page_class_init(TtStartPageClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->map = map;
    gtk_widget_class_set_template_from_resource(widget_class, TT_RESOURCES "/window/start-page.ui");
    gtk_widget_class_bind_template_child(widget_class, TtStartPage, recent);
    gtk_widget_class_bind_template_child(widget_class, TtStartPage, files);
}

static void tt_start_page_init(TtStartPage *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
}
