#include "ui/views/callers/callers-view.h"

#include "data/model/events.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"
#include "ui/presentation/describe.h"
#include "ui/state/shared-trees.h"
#include "ui/table/cell-values.h"
#include "ui/widgets/controls.h"

#include <glib/gi18n.h>

struct _TtCallersView {
    TtView parent;

    // From the template.
    GtkStack *stack;
    GtkWidget *empty, *content, *estimated;
    AdwBin *callers_bin, *callees_bin;
    GtkLabel *title, *figures;

    TtTable *callers, *callees;
    TtChanges waiting; // Changes that came while the costs were being made.
    gboolean settled;
};

typedef struct {
    TtSharedCosts *shared;
    TtIds edges;
    gboolean incoming;
} Edges;

enum { NAME, CALLS, TIME, WAITING, PER_CALL, COLUMNS };

G_DEFINE_FINAL_TYPE(TtCallersView, tt_callers_view, TT_TYPE_VIEW)

static const TtEdge *edge_at(const Edges *edges, guint row) {
    return tt_session_edge(edges->shared->session, edges->edges.ids[row]);
}

static gint64 time_at(const Edges *edges, guint row) {
    return tt_session_shown_time(edges->shared->session, edge_at(edges, row)->callee,
                                 edges->shared->costs->edge_times[edges->edges.ids[row]]);
}

static gint64 waiting_at(const Edges *edges, guint row) {
    return edges->shared->costs->edge_waiting[edges->edges.ids[row]];
}

static gboolean is_recursive(const Edges *edges, guint row) {
    return edge_at(edges, row)->caller == edge_at(edges, row)->callee;
}

static TtId function_of(gconstpointer data, guint row) {
    const Edges *edges = data;
    return edges->incoming ? edge_at(edges, row)->caller : edge_at(edges, row)->callee;
}

static double number_of(gconstpointer data, guint row, guint column) {
    double calls = tt_figure_value(edge_at(data, row)->calls);
    double time = tt_figure_value(time_at(data, row));
    if (column == CALLS)
        return calls;
    if (is_recursive(data, row))
        return NAN;
    if (column == WAITING)
        return tt_figure_value(waiting_at(data, row));
    return column == TIME ? time : calls > 0 ? time / calls : NAN;
}

static const char *text_of(gconstpointer data, guint row, guint column) {
    return tt_session_function(((const Edges *)data)->shared->session, function_of(data, row))
        ->name;
}

static void fill_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    const TtSession *session = ((const Edges *)data)->shared->session;
    if (column == NAME) {
        tt_cell_set_function(cell, session, function_of(data, row));
        const Edges *edges = data;
        if (edges->shared->costs->indirect[edges->edges.ids[row]] > 0) {
            g_autofree char *name = cell->text;
            cell->text = g_strdup_printf(_("%s (through other functions)"), name);
        }
    } else if (column == CALLS) {
        tt_cell_set_count(cell, edge_at(data, row)->calls);
    } else if (is_recursive(data, row)) {
        cell->text = g_strdup(column == TIME ? _("recursive") : "");
        cell->tooltip = g_strdup(_("The time of these calls is part of the outermost call"));
        cell->tone = TT_TONE_DIM;
    } else if (column == TIME) {
        tt_cell_set_time(cell, session, time_at(data, row));
    } else if (column == WAITING) {
        tt_cell_set_waiting(cell, session, waiting_at(data, row));
    } else {
        gint64 calls = edge_at(data, row)->calls;
        cell->text = tt_units_spent(session, tt_figure_value(time_at(data, row)),
                                    calls > 0 ? (double)calls : NAN);
    }
}

#define NAME_FLAGS (TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND)
#define WAITING_COLUMN                                                                             \
    {                                                                                              \
        "waiting", N_("Waiting"), N_("The waiting in those calls and all below them"), 0,          \
            TT_TABLE_COLUMN_WAITING                                                                \
    }

static const TtTableColumn caller_columns[COLUMNS] = {
    {"name", N_("Caller"), N_("A function that calls the selected one"), 16, NAME_FLAGS},
    {"calls", N_("Calls"), N_("Calls from this caller"), 0, 0},
    {"time", N_("Tree time"), N_("Total time of the selected function when called from here"), 0,
     0},
    WAITING_COLUMN,
    {"per-call", N_("Tree per call"), N_("Tree time divided by calls"), 0, TT_TABLE_COLUMN_HIDDEN},
};

static const TtTableColumn callee_columns[COLUMNS] = {
    {"name", N_("Callee"), N_("A function that the selected one calls"), 16, NAME_FLAGS},
    {"calls", N_("Calls"), N_("Calls from the selected function"), 0, 0},
    {"time", N_("Tree time"),
     N_("Total time of this callee when called from the selected function"), 0, 0},
    WAITING_COLUMN,
    {"per-call", N_("Tree per call"), N_("Tree time divided by calls"), 0, TT_TABLE_COLUMN_HIDDEN},
};

static const TtTableSpec callers_spec = {"caller-table", N_("Callers"), caller_columns,
                                         COLUMNS,        TIME,          fill_cell,
                                         number_of,      text_of,       .function = function_of};

static const TtTableSpec callees_spec = {"callee-table", N_("Callees"), callee_columns,
                                         COLUMNS,        TIME,          fill_cell,
                                         number_of,      text_of,       .function = function_of};

static void free_edges(gpointer data) {
    g_autofree Edges *edges = data;
    tt_shared_costs_unref(edges->shared);
}

static void show_edges(TtTable *table, Edges edges, gboolean keep_place) {
    tt_table_set_rows(table, edges.shared->session, g_memdup2(&edges, sizeof edges), free_edges,
                      edges.edges.count, keep_place);
}

static void show_subject(TtCallersView *self, const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autofree char *name = tt_describe_name(session, id);
    g_autofree char *calls = tt_units_calls(function->calls);
    g_autofree char *tree = tt_units_spent(
        session, tt_figure_value(tt_session_shown_time(session, id, function->tree)), 1);
    g_autofree char *func = tt_units_spent(
        session, tt_figure_value(tt_session_shown_time(session, id, function->func)), 1);
    g_autofree char *waiting = tt_units_waiting(session, function->waiting_tree);
    g_autofree char *figures =
        tt_event_shows_waiting(session)
            ? g_strdup_printf(_("Calls: %s · Tree time: %s · Func time: %s · Waiting: %s"), calls,
                              tree, func, waiting)
            : g_strdup_printf(tt_wording(session, _("Calls: %s · Tree time: %s · Func time: %s")),
                              calls, tree, func);
    gtk_label_set_text(self->title, name);
    gtk_label_set_text(self->figures, figures);
}

static void update(TtView *view, TtChanges changes) {
    TtCallersView *self = TT_CALLERS_VIEW(view);
    TtState *state = tt_view_get_state(view);
    tt_controls_ensure_selection(state, &self->settled);
    TtId id = tt_state_get_selection(state);
    const TtSharedCosts *shared = tt_shared_trees_get_costs(state);
    self->waiting |= changes & (TT_CHANGE_SESSION | TT_CHANGE_SUBJECT | TT_CHANGE_SELECTION);
    gtk_stack_set_visible_child(self->stack, id == TT_NO_ID ? self->empty : self->content);
    if (id == TT_NO_ID || !shared || !self->waiting)
        return;
    const TtSession *session = shared->session;
    gboolean keep_place = self->waiting == TT_CHANGE_SESSION;
    self->waiting = 0;
    show_subject(self, session, id);
    gtk_widget_set_visible(self->estimated, shared->costs->estimated);
    show_edges(self->callers,
               (Edges){tt_shared_costs_ref(shared), tt_session_callers(session, id), TRUE},
               keep_place);
    show_edges(self->callees,
               (Edges){tt_shared_costs_ref(shared), tt_session_callees(session, id), FALSE},
               keep_place);
}

static TtTable *add_table(TtCallersView *self, AdwBin *bin, const TtTableSpec *spec,
                          const char *placeholder) {
    GtkWidget *table = tt_table_new(tt_view_get_state(TT_VIEW(self)), spec);
    tt_table_set_placeholder(TT_TABLE(table), placeholder);
    adw_bin_set_child(bin, table);
    return TT_TABLE(table);
}

static void constructed(GObject *object) {
    TtCallersView *self = TT_CALLERS_VIEW(object);
    G_OBJECT_CLASS(tt_callers_view_parent_class)->constructed(object);
    self->callers = add_table(self, self->callers_bin, &callers_spec, _("No callers"));
    self->callees = add_table(self, self->callees_bin, &callees_spec, _("No callees"));
}

static void tt_callers_view_class_init(TtCallersViewClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->constructed = constructed;
    TT_VIEW_CLASS(class)->update = update;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TT_RESOURCES "/views/callers/callers-view.ui");
    gtk_widget_class_bind_template_child(widget_class, TtCallersView, stack);
    gtk_widget_class_bind_template_child(widget_class, TtCallersView, empty);
    gtk_widget_class_bind_template_child(widget_class, TtCallersView, content);
    gtk_widget_class_bind_template_child(widget_class, TtCallersView, estimated);
    gtk_widget_class_bind_template_child(widget_class, TtCallersView, callers_bin);
    gtk_widget_class_bind_template_child(widget_class, TtCallersView, callees_bin);
    gtk_widget_class_bind_template_child(widget_class, TtCallersView, title);
    gtk_widget_class_bind_template_child(widget_class, TtCallersView, figures);
}

static void tt_callers_view_init(TtCallersView *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
}
