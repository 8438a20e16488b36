#include "ui/state/shared-trees.h"

static gpointer make_top_down(const TtSession *session, GCancellable *cancellable) {
    return tt_call_tree_explore(session, TT_CALL_TREE_TOP_DOWN, cancellable, NULL);
}

static gpointer make_bottom_up(const TtSession *session, GCancellable *cancellable) {
    return tt_call_tree_explore(session, TT_CALL_TREE_BOTTOM_UP, cancellable, NULL);
}

const TtCallTree *tt_shared_trees_get(TtState *state, TtCallTreeDirection direction) {
    static const TtDerivation trees[] = {
        [TT_CALL_TREE_TOP_DOWN] = {make_top_down, (GDestroyNotify)tt_call_tree_unref},
        [TT_CALL_TREE_BOTTOM_UP] = {make_bottom_up, (GDestroyNotify)tt_call_tree_unref},
    };
    return tt_state_derive(state, &trees[direction]);
}

static gpointer make_costs(const TtSession *session, GCancellable *cancellable) {
    TtSharedCosts *shared = g_atomic_rc_box_new(TtSharedCosts);
    *shared = (TtSharedCosts){tt_session_ref(session), tt_costs_new(session, cancellable, NULL)};
    return shared;
}

const TtSharedCosts *tt_shared_trees_get_costs(TtState *state) {
    static const TtDerivation costs = {make_costs, (GDestroyNotify)tt_shared_costs_unref};
    return tt_state_derive(state, &costs);
}

TtSharedCosts *tt_shared_costs_ref(const TtSharedCosts *shared) {
    return g_atomic_rc_box_acquire((gpointer)shared);
}

static void clear_costs(gpointer data) {
    TtSharedCosts *shared = data;
    g_clear_pointer(&shared->costs, tt_costs_free);
    tt_session_unref(shared->session);
}

void tt_shared_costs_unref(TtSharedCosts *shared) {
    g_atomic_rc_box_release_full(shared, clear_costs);
}
