#include "ui/views/views.h"

#include "ui/views/callers/callers-view.h"
#include "ui/views/callgraph/graph-view.h"
#include "ui/views/calltree/tree-view.h"
#include "ui/views/compare/compare-view.h"
#include "ui/views/durations/durations-view.h"
#include "ui/views/flamegraph/flame-view.h"
#include "ui/views/memory/memory-view.h"
#include "ui/views/overview/overview-view.h"
#include "ui/views/source/source-view.h"
#include "ui/views/waits/waits-view.h"

#include <glib/gi18n.h>

static gboolean has_heap(const TtSession *session) {
    return session->info.heap.is_recorded;
}

const TtViewInfo *tt_views_list(guint *count) {
    static const TtViewInfo views[] = {
        {"overview", N_("Overview"), N_("Where the Time Goes"), tt_overview_view_get_type, NULL},
        {"callers", N_("Callers"), N_("Callers and Callees"), tt_callers_view_get_type, NULL},
        {"graph", N_("Graph"), N_("Call Graph"), tt_graph_view_get_type, NULL},
        {"flame", N_("Flame"), N_("Flame Graph"), tt_flame_view_get_type, NULL},
        {"tree", N_("Tree"), N_("Call Tree"), tt_tree_view_get_type, NULL},
        {"calls", N_("Durations"), N_("Durations of Single Calls"), tt_durations_view_get_type,
         NULL},
        {"source", N_("Source"), N_("Source Code"), tt_source_view_get_type, NULL},
        {"compare", N_("Compare"), N_("Changes from a Baseline"), tt_compare_view_get_type, NULL},
        {"waits", N_("Waits"), N_("Waits and Processes"), tt_waits_view_get_type, NULL},
        {"memory", N_("Memory"), N_("Paths that Allocate"), tt_memory_view_get_type, has_heap},
    };
    *count = G_N_ELEMENTS(views);
    return views;
}
