#include "ui/views/calltree/tree-view.h"

#include "ui/state/shared-trees.h"
#include "ui/table/cell-values.h"
#include "ui/views/calltree/outline.h"
#include "ui/widgets/controls.h"

#include <glib/gi18n.h>

struct _TtTreeView {
    TtView parent;

    // From the template.
    GtkToggleButton *bottom_up;
    GtkWidget *estimated;
    AdwBin *bin;

    TtTable *table;
    GCancellable *job;
    gboolean afresh; // The next outline keeps nothing of the one on show.
    gboolean reveal; // It has yet to show the state's selection.
};

typedef struct {
    TtOutline *outline; // The one on show, or NULL.
    TtCallTree *tree;   // For a new outline that shares the tab's tree.
    TtSession *session; // For a new one that grows a tree of its own.
    TtCallTreeDirection direction;
    TtOutlineEdit edit;
    TtListing *listing; // The result.
} Request;

G_DEFINE_FINAL_TYPE(TtTreeView, tt_tree_view, TT_TYPE_VIEW)

static TtState *state_of(TtTreeView *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static const TtOutlineRow *row_at(gconstpointer listing, guint row) {
    return &g_array_index(((const TtListing *)listing)->rows, TtOutlineRow, row);
}

static TtId function_of(gconstpointer listing, guint row) {
    return row_at(listing, row)->function;
}

static void fill_cell(gconstpointer listing, guint index, guint column, TtCell *cell) {
    const TtSession *session = ((const TtListing *)listing)->session;
    const TtOutlineRow *row = row_at(listing, index);
    if (column == TT_OUTLINE_NAME) {
        tt_cell_set_function(cell, session, row->function);
        cell->depth = row->depth;
        cell->expander = !row->has_children ? TT_EXPANDER_LEAF
                         : row->open        ? TT_EXPANDER_OPEN
                                            : TT_EXPANDER_CLOSED;
    } else if (column == TT_OUTLINE_CALLS) {
        tt_cell_set_count(cell, row->calls);
    } else if (column == TT_OUTLINE_WAITING) {
        tt_cell_set_waiting(cell, session, row->waiting);
    } else {
        gint64 time = column == TT_OUTLINE_TREE ? row->tree : row->func;
        tt_cell_set_time(cell, session, tt_session_shown_time(session, row->function, time));
    }
}

#define NAME_COLUMN                                                                                \
    { "name", N_("Function"), NULL, 20, TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND }

static const TtTableColumn top_down_columns[] = {
    NAME_COLUMN,
    {"calls", N_("Calls"),
     N_("Calls along this path. With sampled times they are known only where the counts of callers "
        "settle them"),
     0, 0},
    {"tree", N_("Tree time"), N_("Total time: in the function and all it calls, along this path"),
     0, 0},
    {"waiting", N_("Waiting"), N_("Waiting in the function and all it calls, along this path"), 0,
     TT_TABLE_COLUMN_WAITING},
    {"func", N_("Func time"), N_("Self time: in the function itself, along this path"), 0, 0},
};

static const TtTableColumn bottom_up_columns[] = {
    NAME_COLUMN,
    {"calls", N_("Calls"), N_("Calls of the topmost function that came through these callers"), 0,
     0},
    {"tree", N_("Func time"),
     N_("Self time of the topmost function when it was reached through these callers"), 0, 0},
    {"waiting", N_("Waiting"),
     N_("Waiting in the topmost function when it was reached through these callers"), 0,
     TT_TABLE_COLUMN_WAITING},
};

static const char *const menu[] = {N_("Expand _Hot Path"), "tree.hot-path", NULL};

static const TtTableSpec specs[] = {
    [TT_CALL_TREE_TOP_DOWN] = {"top-down", N_("Call tree"), top_down_columns,
                               G_N_ELEMENTS(top_down_columns), TT_OUTLINE_TREE, fill_cell,
                               .function = function_of, .menu = menu, .presorted = TRUE},
    [TT_CALL_TREE_BOTTOM_UP] = {"bottom-up", N_("Call tree"), bottom_up_columns,
                                G_N_ELEMENTS(bottom_up_columns), TT_OUTLINE_TREE, fill_cell,
                                .function = function_of, .menu = menu, .presorted = TRUE},
};

static TtCallTreeDirection direction_of(TtTreeView *self) {
    return gtk_toggle_button_get_active(self->bottom_up) ? TT_CALL_TREE_BOTTOM_UP
                                                         : TT_CALL_TREE_TOP_DOWN;
}

// Only measured paths, top-down, make a tree that is whole and that a worker may share.
static gboolean shares_tree(TtTreeView *self) {
    return direction_of(self) == TT_CALL_TREE_TOP_DOWN &&
           tt_state_get_session(state_of(self))->nodes->len > 0;
}

static const TtOutlineRow *selected_row(TtTreeView *self) {
    guint row = tt_table_get_selected(self->table);
    return row == TT_NO_ID ? NULL : row_at(tt_table_get_data(self->table), row);
}

static void select_function_of(TtTreeView *self, guint row) {
    const TtListing *shown = tt_table_get_data(self->table);
    tt_state_select(state_of(self),
                    tt_state_follow(state_of(self), shown->session, function_of(shown, row)));
}

static void free_request(gpointer data) {
    g_autofree Request *request = data;
    g_clear_pointer(&request->outline, tt_outline_unref);
    g_clear_pointer(&request->tree, tt_call_tree_unref);
    g_clear_pointer(&request->session, tt_session_unref);
    g_clear_pointer(&request->listing, tt_listing_free);
}

static gpointer make_listing(gpointer input, GCancellable *cancellable, GError **error) {
    Request *request = input;
    TtOutlineEdit edit = request->edit;
    if (request->session)
        request->tree =
            tt_call_tree_explore(request->session, request->direction, cancellable, NULL);
    if (request->session && !request->tree)
        return NULL;
    TtOutline *outline = request->tree
                             ? tt_outline_new(request->tree, request->outline, &edit.selected)
                             : tt_outline_ref(request->outline);
    request->listing = tt_outline_edit(outline, &edit);
    tt_outline_unref(outline);
    return request;
}

static void request_listing(TtTreeView *self, TtOutlineVerb verb, TtId target);

static void show_listing(gpointer owner, gpointer result, const GError *error) {
    TtTreeView *self = owner;
    Request *request = result;
    TtListing *listing = g_steal_pointer(&request->listing);
    TtOutlineVerb verb = request->edit.verb;
    // The user may have selected another row meanwhile.
    gboolean moved = verb < TT_OUTLINE_HOT_PATH && selected_row(self) &&
                     selected_row(self)->node != request->edit.selected && !self->afresh;
    if (moved) {
        tt_listing_free(listing);
        request_listing(self, TT_OUTLINE_KEEP, TT_NO_ID);
        return;
    }
    gtk_widget_set_visible(self->estimated, listing->estimated);
    tt_table_set_rows(self->table, listing->session, listing, (GDestroyNotify)tt_listing_free,
                      listing->rows->len, !self->afresh);
    (verb >= TT_OUTLINE_HOT_PATH ? tt_table_select : tt_table_mark)(self->table, listing->selected);
    gboolean asked = !self->afresh;
    self->afresh = self->reveal = FALSE;
    if (verb == TT_OUTLINE_HOT_PATH && asked && selected_row(self))
        select_function_of(self, listing->selected);
    tt_view_queue_update(TT_VIEW(self), 0); // The session may have moved on.
}

// An edit applies to the outline on show; a newer session has to wait for its turn.
static void request_listing(TtTreeView *self, TtOutlineVerb verb, TtId target) {
    static const TtJob job = {make_listing, show_listing, free_request, NULL};
    const TtListing *shown = self->afresh ? NULL : tt_table_get_data(self->table);
    const TtSession *session = tt_state_get_session(state_of(self));
    gboolean names_node = verb != TT_OUTLINE_REVEAL && target != TT_NO_ID;
    gboolean renews = !shown || (shown->session != session && !names_node);
    gboolean shares = renews && shares_tree(self);
    const TtCallTree *tree =
        shares ? tt_shared_trees_get(state_of(self), TT_CALL_TREE_TOP_DOWN) : NULL;
    // An edit does not wait for the next snapshot's tree.
    if (!shown && (names_node || (shares && !tree)))
        return;
    Request request = {
        .outline = shown ? tt_outline_ref(shown->outline) : NULL,
        .tree = tree ? tt_call_tree_ref(tree) : NULL,
        .session = renews && !shares ? tt_session_ref(session) : NULL,
        .direction = direction_of(self),
        .edit = {verb, target, shown && selected_row(self) ? selected_row(self)->node : TT_NO_ID},
    };
    request.edit.key = tt_table_get_sort(self->table, &request.edit.descending);
    tt_state_run(state_of(self), &job, g_memdup2(&request, sizeof request), self, &self->job);
}

static void update(TtView *view, TtChanges changes) {
    TtTreeView *self = TT_TREE_VIEW(view);
    const TtSession *session = tt_state_get_session(state_of(self));
    TtId selection = tt_state_get_selection(state_of(self));
    const TtListing *shown = tt_table_get_data(self->table);
    self->afresh |= (changes & TT_CHANGE_SUBJECT) != 0;
    if (changes & TT_CHANGE_SELECTION)
        self->reveal = self->afresh || !selected_row(self) ||
                       tt_state_follow(state_of(self), shown->session,
                                       selected_row(self)->function) != selection;
    gboolean urgent =
        changes & TT_CHANGE_SUBJECT || (changes & TT_CHANGE_SELECTION && self->reveal);
    if (!urgent && (self->job || (!self->afresh && shown->session == session)))
        return;
    if (shares_tree(self) && !tt_shared_trees_get(state_of(self), TT_CALL_TREE_TOP_DOWN)) {
        if (urgent)
            tt_job_cancel(&self->job);
        return;
    }
    if ((self->reveal || self->afresh) && selection != TT_NO_ID)
        request_listing(self, TT_OUTLINE_REVEAL, selection);
    else if (self->afresh && direction_of(self) == TT_CALL_TREE_TOP_DOWN)
        request_listing(self, TT_OUTLINE_HOT_PATH, TT_NO_ID);
    else
        request_listing(self, TT_OUTLINE_KEEP, TT_NO_ID);
}

static void select_row(TtTreeView *self, guint row) {
    tt_table_select(self->table, row);
    tt_table_enter(self->table);
    select_function_of(self, row);
}

// On a row that is already so, opening goes to the first child and closing to the parent.
static void on_row_expanded(TtTreeView *self, guint index, gboolean open) {
    const TtListing *shown = tt_table_get_data(self->table);
    const TtOutlineRow *row = row_at(shown, index);
    if (row->has_children && row->open != open) {
        request_listing(self, open ? TT_OUTLINE_OPEN : TT_OUTLINE_CLOSE, row->node);
    } else if (open && row->has_children && index + 1 < shown->rows->len) {
        select_row(self, index + 1);
    } else if (!open && row->depth > 0) {
        while (row_at(shown, index)->depth >= row->depth)
            index--;
        select_row(self, index);
    }
}

static void on_row_activated(TtTreeView *self, guint index) {
    const TtOutlineRow *row = row_at(tt_table_get_data(self->table), index);
    if (row->has_children)
        on_row_expanded(self, index, !row->open);
}

static void on_sort_changed(TtTreeView *self) {
    if (!self->afresh)
        request_listing(self, TT_OUTLINE_KEEP, TT_NO_ID);
}

static void on_direction(TtTreeView *self) {
    tt_job_cancel(&self->job);
    self->table = TT_TABLE(tt_table_new(state_of(self), &specs[direction_of(self)]));
    adw_bin_set_child(self->bin, GTK_WIDGET(self->table));
    g_signal_connect_swapped(self->table, "row-selected", G_CALLBACK(select_function_of), self);
    g_signal_connect_swapped(self->table, "row-expanded", G_CALLBACK(on_row_expanded), self);
    g_signal_connect_swapped(self->table, "row-activated", G_CALLBACK(on_row_activated), self);
    g_signal_connect_swapped(self->table, "sort-changed", G_CALLBACK(on_sort_changed), self);
    self->afresh = TRUE;
    tt_view_queue_update(TT_VIEW(self), TT_CHANGE_SUBJECT);
}

static void on_hot_path(GtkWidget *widget, const char *action, GVariant *parameter) {
    TtTreeView *self = TT_TREE_VIEW(widget);
    const TtOutlineRow *row = selected_row(self);
    request_listing(self, TT_OUTLINE_HOT_PATH, row && row->has_children ? row->node : TT_NO_ID);
}

static void on_collapse(GtkWidget *widget, const char *action, GVariant *parameter) {
    request_listing(TT_TREE_VIEW(widget), TT_OUTLINE_CLOSE_ALL, TT_NO_ID);
}

static void constructed(GObject *object) {
    G_OBJECT_CLASS(tt_tree_view_parent_class)->constructed(object);
    on_direction(TT_TREE_VIEW(object));
}

static void dispose(GObject *object) {
    tt_job_cancel(&TT_TREE_VIEW(object)->job);
    G_OBJECT_CLASS(tt_tree_view_parent_class)->dispose(object);
}

static void tt_tree_view_class_init(TtTreeViewClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
    gtk_widget_class_install_action(widget_class, "tree.hot-path", NULL, on_hot_path);
    gtk_widget_class_install_action(widget_class, "tree.collapse", NULL, on_collapse);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_asterisk, 0, "tree.hot-path", NULL);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_KP_Multiply, 0, "tree.hot-path",
                                        NULL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TT_RESOURCES "/views/calltree/tree-view.ui");
    gtk_widget_class_bind_template_child(widget_class, TtTreeView, bottom_up);
    gtk_widget_class_bind_template_child(widget_class, TtTreeView, estimated);
    gtk_widget_class_bind_template_child(widget_class, TtTreeView, bin);
    gtk_widget_class_bind_template_callback(widget_class, on_direction);
}

static void tt_tree_view_init(TtTreeView *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_controls_complete(GTK_WIDGET(self));
}
