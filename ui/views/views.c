#include "ui/views/views.h"

#include "ui/views/callers/callers-view.h"
#include "ui/views/callgraph/graph-view.h"
#include "ui/views/calltree/tree-view.h"
#include "ui/views/compare/compare-view.h"
#include "ui/views/durations/durations-view.h"
#include "ui/views/flamegraph/flame-view.h"
#include "ui/views/overview/overview-view.h"
#include "ui/views/source/source-view.h"
#include "ui/views/waits/waits-view.h"

#include <glib/gi18n.h>

const TtViewInfo *tt_views_list(guint *count) {
    static const TtViewInfo views[] = {
        {"overview", N_("Overview"), N_("Where the Time Goes"), tt_overview_view_get_type},
        {"callers", N_("Callers"), N_("Callers and Callees"), tt_callers_view_get_type},
        {"graph", N_("Graph"), N_("Call Graph"), tt_graph_view_get_type},
        {"flame", N_("Flame"), N_("Flame Graph"), tt_flame_view_get_type},
        {"tree", N_("Tree"), N_("Call Tree"), tt_tree_view_get_type},
        {"calls", N_("Durations"), N_("Durations of Single Calls"), tt_durations_view_get_type},
        {"source", N_("Source"), N_("Source Code"), tt_source_view_get_type},
        {"compare", N_("Compare"), N_("Changes from a Baseline"), tt_compare_view_get_type},
        {"waits", N_("Waits"), N_("Waits and Processes"), tt_waits_view_get_type},
    };
    *count = G_N_ELEMENTS(views);
    return views;
}
