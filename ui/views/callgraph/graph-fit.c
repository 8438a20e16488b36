#include "ui/views/callgraph/graph-fit.h"

#include "ui/views/callgraph/graph-layout.h"

#include <math.h>

// Fewer functions than this are no graph, so then it scrolls.
enum { FEWEST_FUNCTIONS = 5 };

typedef struct {
    guint budget, caller_depth, callee_depth;
    gboolean sideways;
} Shape;

static TtGraphModel *make(const TtGraphRequest *request, Shape shape, GCancellable *cancellable,
                          GError **error) {
    g_autoptr(TtGraphModel) model = tt_graph_model_new(request->session, request->font);
    TtPruneOptions options = request->options;
    options.max_nodes = model->budget = shape.budget;
    options.caller_depth = model->caller_depth = shape.caller_depth;
    options.callee_depth = model->callee_depth = shape.callee_depth;
    options.max_edges = shape.budget + shape.budget / 4;
    options.compact = TRUE;
    model->sideways = shape.sideways;
    model->whole = options.centre == TT_NO_ID;
    model->pruned = tt_prune(model->session, request->input.costs, &options, cancellable, error);
    if (!model->pruned)
        return NULL;
    tt_graph_model_build(model, &request->input);
    model->centre = tt_graph_model_find_function(model, request->selection);
    gboolean kept = request->keeps_places && tt_graph_model_keep_places(model, request->earlier);
    return kept || tt_graph_model_lay_out(model, cancellable, error) ? g_steal_pointer(&model)
                                                                     : NULL;
}

static gboolean fits(const TtGraphRequest *request, const TtGraphModel *model) {
    return tt_graph_model_fitting_scale(model, request->room) >= TT_GRAPH_READABLE_SCALE;
}

// Downwards, unless that does not fit and sideways is larger.
static TtGraphModel *make_either_way(const TtGraphRequest *request, Shape shape,
                                     GCancellable *cancellable, GError **error) {
    shape.sideways = request->direction == TT_GRAPH_SIDEWAYS;
    g_autoptr(TtGraphModel) first = make(request, shape, cancellable, error);
    if (!first || request->direction != TT_GRAPH_EITHER_WAY || fits(request, first))
        return g_steal_pointer(&first);
    shape.sideways = TRUE;
    g_autoptr(TtGraphModel) second = make(request, shape, cancellable, error);
    if (second && tt_graph_model_fitting_scale(second, request->room) <=
                      tt_graph_model_fitting_scale(first, request->room))
        return g_steal_pointer(&first);
    return g_steal_pointer(&second);
}

// Then its callees say more than its callers' callers, which are the first to go.
static gboolean passes_time_on(const TtGraphRequest *request) {
    TtId centre = request->options.centre;
    return centre != TT_NO_ID && tt_session_function(request->session, centre)->func <
                                     request->input.costs->trees[centre] / 2;
}

// Halves the range between a number of functions that fits and one that does not.
static TtGraphModel *shrink(const TtGraphRequest *request, Shape shape, GCancellable *cancellable,
                            GError **error) {
    guint too_many = shape.budget;
    g_autoptr(TtGraphModel) best = NULL;
    for (guint enough = FEWEST_FUNCTIONS - 1; !best || too_many - enough > 1 + enough / 8;) {
        shape.budget = (enough + too_many) / 2;
        g_autoptr(TtGraphModel) model = make_either_way(request, shape, cancellable, error);
        if (!model)
            return NULL;
        if (!fits(request, model) && shape.budget > FEWEST_FUNCTIONS) {
            too_many = shape.budget;
            continue;
        }
        enough = shape.budget;
        g_clear_pointer(&best, tt_graph_model_unref);
        best = g_steal_pointer(&model);
    }
    return g_steal_pointer(&best);
}

static guint count_shown(const TtGraphModel *model) {
    return model->session->functions->len - model->pruned->hidden_functions;
}

TtGraphModel *tt_graph_fit(const TtGraphRequest *request, GCancellable *cancellable,
                           GError **error) {
    const TtGraphModel *earlier = request->earlier;
    if (earlier)
        return make(request,
                    (Shape){earlier->budget, earlier->caller_depth, earlier->callee_depth,
                            earlier->sideways},
                    cancellable, error);
    Shape shape = {request->options.max_nodes, request->options.caller_depth,
                   request->options.callee_depth, FALSE};
    g_autoptr(TtGraphModel) model = make_either_way(request, shape, cancellable, error);
    shape.budget = model ? count_shown(model) : 0;
    if (shape.budget <= FEWEST_FUNCTIONS || !request->shrinks || fits(request, model))
        return g_steal_pointer(&model);
    if (!passes_time_on(request))
        return shrink(request, shape, cancellable, error);
    shape.caller_depth = MIN(shape.caller_depth, 1);
    g_autoptr(TtGraphModel) deep = shrink(request, shape, cancellable, error);
    if (!deep || shape.callee_depth <= 1)
        return g_steal_pointer(&deep);
    // Many callees fit in one column, where a second level leaves room for only a few.
    shape.callee_depth = 1;
    g_autoptr(TtGraphModel) flat = shrink(request, shape, cancellable, error);
    return flat && count_shown(flat) <= count_shown(deep) ? g_steal_pointer(&deep)
                                                          : g_steal_pointer(&flat);
}
