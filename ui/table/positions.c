#include "ui/table/positions.h"

struct _TtPositions {
    GObject parent;
    guint count;
};

static GType get_item_type(GListModel *model) {
    return G_TYPE_OBJECT;
}

static guint get_n_items(GListModel *model) {
    return TT_POSITIONS(model)->count;
}

static gpointer get_item(GListModel *model, guint position) {
    return position < TT_POSITIONS(model)->count ? g_object_new(G_TYPE_OBJECT, NULL) : NULL;
}

static void list_model_init(GListModelInterface *interface) {
    interface->get_item_type = get_item_type;
    interface->get_n_items = get_n_items;
    interface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE(TtPositions, tt_positions, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, list_model_init))

void tt_positions_set_count(TtPositions *self, guint count) {
    guint old = self->count, kept = MIN(old, count);
    self->count = count;
    if (count != old)
        g_list_model_items_changed(G_LIST_MODEL(self), kept, old - kept, count - kept);
}

static void tt_positions_class_init(TtPositionsClass *class) {}

static void tt_positions_init(TtPositions *self) {}
