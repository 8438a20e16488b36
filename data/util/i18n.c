#include "data/util/i18n.h"

#include "config.h"
#include "data/util/install-paths.h"

#include <glib/gi18n.h>
#include <locale.h>

void tt_i18n_init(void) {
    setlocale(LC_ALL, "");
    g_autofree char *catalogues = tt_install_paths_find("po", TT_LOCALEDIR, NULL);
    if (catalogues)
        bindtextdomain(GETTEXT_PACKAGE, catalogues);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
    textdomain(GETTEXT_PACKAGE);
}
