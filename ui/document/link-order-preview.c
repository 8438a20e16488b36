#include "ui/document/link-order-preview.h"

#include "data/analysis/inlining/inlining.h"
#include "data/analysis/link-order/link-order.h"
#include "data/presentation/units.h"
#include "ui/table/cell-values.h"
#include "ui/util/labels.h"

#include <glib/gi18n.h>

struct _TtLinkOrderPreview {
    GtkBox parent;

    // From the template.
    GtkDropDown *algorithm;
    AdwActionRow *algorithm_row, *pages, *flags;
    GtkFrame *frame;

    TtTable *table;
    TtSession *session;
    GCancellable *job;
};

typedef struct {
    TtSession *session;
    const char *algorithm;
    GArray *functions;
    TtOrderPages pages;
} Order;

enum { PLACE, NAME, CALLS, SIZE, COLUMNS };

G_DEFINE_FINAL_TYPE(TtLinkOrderPreview, tt_link_order_preview, GTK_TYPE_BOX)

static TtId id_at(const Order *order, guint row) {
    return g_array_index(order->functions, TtId, row);
}

static const TtFunction *function_at(const Order *order, guint row) {
    return tt_session_function(order->session, id_at(order, row));
}

static const char *text_of(gconstpointer data, guint row, guint column) {
    return function_at(data, row)->name;
}

static double number_of(gconstpointer data, guint row, guint column) {
    const TtFunction *function = function_at(data, row);
    if (column == PLACE)
        return row + 1;
    if (column == CALLS)
        return tt_figure_value(function->calls);
    return function->size ? (double)function->size : NAN;
}

static void fill_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    if (column == NAME)
        tt_cell_set_function(cell, ((const Order *)data)->session, id_at(data, row));
    else
        cell->text = tt_units_count(number_of(data, row, column));
}

static const TtTableColumn columns[COLUMNS] = {
    {"place", N_("Place"), N_("Its place in the order"), 0, TT_TABLE_COLUMN_ASCENDING},
    {"name", N_("Function"), NULL, 20, TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
    {"calls", N_("Calls"), NULL, 0, 0},
    {"size", N_("Bytes"), N_("The size of its code"), 0, 0},
};

static const TtTableSpec spec = {"link-order", N_("Link order"), columns,   COLUMNS,
                                 PLACE,        fill_cell,        number_of, .text = text_of};

static void free_order(gpointer data) {
    g_autofree Order *order = data;
    tt_session_unref(order->session);
    g_clear_pointer(&order->functions, g_array_unref);
}

static gpointer make_order(gpointer input, GCancellable *cancellable, GError **error) {
    const Order *request = input;
    g_autoptr(TtSession) session = tt_inlining_apply(request->session, TT_INLINING_NONE);
    GArray *functions = tt_link_order(session, request->algorithm, cancellable, error);
    if (!functions)
        return NULL;
    Order order = {tt_session_ref(session), request->algorithm, functions,
                   tt_link_order_pages(session, functions)};
    return g_memdup2(&order, sizeof order);
}

static char *describe_pages(const TtOrderPages *pages) {
    if (pages->before == TT_UNKNOWN)
        return g_strdup(_("Unknown, because this profile holds no addresses and sizes"));
    return g_strdup_printf(_("%ld before and %ld after. For 99%% of the calls and time, %ld before "
                             "and %ld after."),
                           (long)pages->before, (long)pages->after, (long)pages->hot_before,
                           (long)pages->hot_after);
}

static void show_order(gpointer owner, gpointer result, const GError *error) {
    TtLinkOrderPreview *self = owner;
    Order *order = result;
    g_autofree char *pages = order ? describe_pages(&order->pages) : g_strdup(error->message);
    adw_action_row_set_subtitle(self->pages, pages);
    if (order)
        tt_table_set_rows(self->table, order->session, order, free_order, order->functions->len,
                          FALSE);
}

static const TtOrderAlgorithm *chosen_algorithm(TtLinkOrderPreview *self) {
    guint count;
    const TtOrderAlgorithm *algorithms = tt_link_order_algorithms(&count);
    return &algorithms[MIN(gtk_drop_down_get_selected(self->algorithm), count - 1)];
}

const char *tt_link_order_preview_get_algorithm(TtLinkOrderPreview *self) {
    return chosen_algorithm(self)->name;
}

static void on_algorithm_chosen(TtLinkOrderPreview *self) {
    static const TtJob job = {make_order, show_order, free_order, free_order};
    if (!self->session)
        return;
    adw_action_row_set_subtitle(self->algorithm_row, _(chosen_algorithm(self)->summary));
    adw_action_row_set_subtitle(self->pages, _("Working"));
    Order request = {tt_session_ref(self->session), .algorithm = chosen_algorithm(self)->name};
    tt_job_start(&job, g_memdup2(&request, sizeof request), self, &self->job, NULL, NULL);
}

static void on_copy_flags(TtLinkOrderPreview *self) {
    gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self)),
                           adw_action_row_get_subtitle(self->flags));
}

void tt_link_order_preview_show(TtLinkOrderPreview *self, const TtSession *session,
                                const TtFormat *format) {
    g_autofree char *flags = tt_link_order_flags(format->name, format->file_name);
    adw_action_row_set_subtitle(self->flags, flags ? flags : "");
    gtk_widget_set_visible(GTK_WIDGET(self->flags), flags != NULL);

    g_clear_pointer(&self->session, tt_session_unref);
    guint count;
    const TtOrderAlgorithm *algorithms = tt_link_order_algorithms(&count);
    for (guint i = 0; i < count; i++)
        if (g_str_equal(algorithms[i].name, tt_link_order_default(format->name)))
            gtk_drop_down_set_selected(self->algorithm, i);
    self->session = tt_session_ref(session);
    on_algorithm_chosen(self);
}

static void dispose(GObject *object) {
    TtLinkOrderPreview *self = TT_LINK_ORDER_PREVIEW(object);
    tt_job_cancel(&self->job);
    g_clear_pointer(&self->session, tt_session_unref);
    G_OBJECT_CLASS(tt_link_order_preview_parent_class)->dispose(object);
}

static void tt_link_order_preview_class_init(TtLinkOrderPreviewClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TT_RESOURCES "/document/link-order-preview.ui");
    gtk_widget_class_bind_template_child(widget_class, TtLinkOrderPreview, algorithm);
    gtk_widget_class_bind_template_child(widget_class, TtLinkOrderPreview, algorithm_row);
    gtk_widget_class_bind_template_child(widget_class, TtLinkOrderPreview, pages);
    gtk_widget_class_bind_template_child(widget_class, TtLinkOrderPreview, flags);
    gtk_widget_class_bind_template_child(widget_class, TtLinkOrderPreview, frame);
    gtk_widget_class_bind_template_callback(widget_class, on_algorithm_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_copy_flags);
}

static void tt_link_order_preview_init(TtLinkOrderPreview *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_labels_from_tooltips(GTK_WIDGET(self));
    g_autoptr(GtkStringList) labels = gtk_string_list_new(NULL);
    guint count;
    const TtOrderAlgorithm *algorithms = tt_link_order_algorithms(&count);
    for (guint i = 0; i < count; i++)
        gtk_string_list_append(labels, _(algorithms[i].label));
    gtk_drop_down_set_model(self->algorithm, G_LIST_MODEL(labels));
    g_autoptr(TtState) state = tt_state_new();
    self->table = TT_TABLE(tt_table_new(state, &spec));
    gtk_frame_set_child(self->frame, GTK_WIDGET(self->table));
}
