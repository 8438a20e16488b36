#include "ui/views/views.h"

#include "ui/callers-view.h"
#include "ui/tree-view.h"

#include <glib/gi18n.h>

const TtViewInfo *tt_views_list(guint *count) {
    static const TtViewInfo views[] = {
        {"callers", N_("Callers"), N_("Callers and Callees"), tt_callers_view_get_type},
        {"tree", N_("Tree"), N_("Call Tree"), tt_tree_view_get_type},
    };
    *count = G_N_ELEMENTS(views);
    return views;
}
