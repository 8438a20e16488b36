#include "ui/document/recent.h"

#include <gtk/gtk.h>

// GTK's file chooser lists every file that is chosen under the application's name: programs,
// sources, exports and whatever then fails to open. This group tells the profiles from those.
#define GROUP "ticktree-profiles"

void tt_recent_add(const char *path) {
    g_autofree char *uri = g_filename_to_uri(path, NULL, NULL);
    g_autofree char *type = g_content_type_guess(path, NULL, 0, NULL);
    GtkRecentData data = {.mime_type = type,
                          .app_name = "Ticktree",
                          .app_exec = "ticktree %f",
                          .groups = (char *[]){GROUP, NULL}};
    if (uri && g_file_test(path, G_FILE_TEST_IS_REGULAR)) // A pipe cannot be read again.
        gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
}

void tt_recent_remove(const char *path) {
    GtkRecentManager *manager = gtk_recent_manager_get_default();
    g_autofree char *uri = g_filename_to_uri(path, NULL, NULL);
    g_autoptr(GtkRecentInfo) item = uri ? gtk_recent_manager_lookup_item(manager, uri, NULL) : NULL;
    if (item && gtk_recent_info_has_group(item, GROUP))
        gtk_recent_manager_remove_item(manager, uri, NULL);
}

static int newest_first(gconstpointer a, gconstpointer b) {
    return g_date_time_compare(gtk_recent_info_get_modified((GtkRecentInfo *)b),
                               gtk_recent_info_get_modified((GtkRecentInfo *)a));
}

GStrv tt_recent_list(guint most) {
    GList *items =
        g_list_sort(gtk_recent_manager_get_items(gtk_recent_manager_get_default()), newest_first);
    GPtrArray *paths = g_ptr_array_new_null_terminated(most, NULL, TRUE);
    for (GList *item = items; item && paths->len < most; item = item->next)
        if (gtk_recent_info_has_group(item->data, GROUP) && gtk_recent_info_exists(item->data))
            g_ptr_array_add(paths,
                            g_filename_from_uri(gtk_recent_info_get_uri(item->data), NULL, NULL));
    g_list_free_full(items, (GDestroyNotify)gtk_recent_info_unref);
    return (GStrv)g_ptr_array_free(paths, FALSE);
}
