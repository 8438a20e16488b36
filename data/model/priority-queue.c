#include "data/model/priority-queue.h"

static int compare(gconstpointer left, gconstpointer right) {
    const TtWeightedId *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

void tt_priority_queue_sort(GArray *ranking) {
    if (ranking->len > 1)
        g_array_sort(ranking, compare);
}

void tt_priority_queue_push(GArray *heap, double weight, TtId id, guint32 extra) {
    TtWeightedId item = {weight, id, extra};
    guint at = heap->len;
    g_array_append_val(heap, item);
    TtWeightedId *items = tt_priority_queue_at(heap, 0);
    for (; at > 0 && compare(&item, &items[(at - 1) / 2]) < 0; at = (at - 1) / 2)
        items[at] = items[(at - 1) / 2];
    items[at] = item;
}

gboolean tt_priority_queue_pop(GArray *heap, TtWeightedId *heaviest) {
    if (heap->len == 0)
        return FALSE;
    TtWeightedId *items = tt_priority_queue_at(heap, 0);
    guint count = heap->len - 1, at = 0;
    *heaviest = items[0];
    for (guint child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && compare(&items[child + 1], &items[child]) < 0)
            child++;
        if (compare(&items[child], &items[count]) >= 0)
            break;
        items[at] = items[child];
    }
    items[at] = items[count];
    g_array_set_size(heap, count);
    return TRUE;
}
