#include "ui/util/settings.h"

#include "config.h"
#include "data/util/error.h"
#include "data/util/install-paths.h"

#include <glib/gi18n.h>

GSettings *tt_settings_open(GError **error) {
    g_autofree char *compiled = tt_install_paths_find(
        "ui/gschemas.compiled", TT_DATADIR "/glib-2.0/schemas/gschemas.compiled", error);
    if (!compiled)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(compiled);
    g_autoptr(GSettingsSchemaSource) source =
        g_settings_schema_source_new_from_directory(folder, NULL, FALSE, error);
    if (!source)
        return NULL;
    g_autoptr(GSettingsSchema) schema = g_settings_schema_source_lookup(source, TT_APP_ID, FALSE);
    if (schema)
        return g_settings_new_full(schema, NULL, NULL);
    g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                _("“%s” lacks Ticktree’s settings. Run glib-compile-schemas on that folder."),
                folder);
    return NULL;
}

GSettings *tt_settings_get(void) {
    return g_object_get_data(G_OBJECT(g_application_get_default()), TT_SETTINGS_KEY);
}
