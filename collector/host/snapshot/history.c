#include "collector/host/snapshot/history.h"

enum {
    // A short run gets at least this many readings, within the two periods.
    LEAST_READINGS = 50,
    SHORTEST_PERIOD = 1000000,
    USUAL_PERIOD = 10000000,
    // A share that went unused for this long can still be spent.
    SAVINGS = 50000000,
};

void tt_reading_pace_advance(TtReadingPace *pace, gint64 now, gint64 cost, gint64 step) {
    gint64 period = CLAMP(now / LEAST_READINGS, SHORTEST_PERIOD, USUAL_PERIOD);
    pace->paid = MAX(pace->paid, now - SAVINGS) + cost;
    pace->next = MAX(now + MAX(period, step), pace->paid);
}

TtId *tt_history_compact(GArray **table, const GPtrArray *live) {
    g_autoptr(GArray) old = *table;
    guint size = g_array_get_element_size(old);
    TtId *ids = tt_ids_new_absent(old->len);
    *table = g_array_new(FALSE, FALSE, size);
    for (guint i = 0; i < live->len; i++) {
        TtId *id = live->pdata[i];
        if (*id == TT_NO_ID)
            continue;
        g_array_append_vals(*table, old->data + (gsize)*id * size, 1);
        ids[*id] = (*table)->len - 1;
        *id = (*table)->len - 1;
    }
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (TtId id = 0; id < old->len; id++) {
        if (ids[id] != TT_NO_ID)
            continue;
        g_autoptr(GBytes) row = g_bytes_new_static(old->data + (gsize)id * size, size);
        guint found = GPOINTER_TO_UINT(g_hash_table_lookup(known, row));
        if (!found) {
            found = g_array_append_vals(*table, g_bytes_get_data(row, NULL), 1)->len;
            g_hash_table_insert(known, g_steal_pointer(&row), GUINT_TO_POINTER(found));
        }
        ids[id] = found - 1;
    }
    return ids;
}
