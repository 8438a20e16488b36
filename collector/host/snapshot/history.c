#include "collector/host/snapshot/history.h"

#include <string.h>
#include <xxhash.h>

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

typedef struct {
    const char *bytes;
    gsize size;
} Row;

static guint hash_row(gconstpointer data) {
    const Row *row = data;
    return (guint)XXH3_64bits(row->bytes, row->size);
}

static gboolean same_row(gconstpointer a, gconstpointer b) {
    const Row *left = a, *right = b;
    return memcmp(left->bytes, right->bytes, left->size) == 0;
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
    g_autofree Row *rows = g_new(Row, old->len);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_row, same_row);
    for (TtId id = 0; id < old->len; id++) {
        if (ids[id] != TT_NO_ID)
            continue;
        rows[id] = (Row){old->data + (gsize)id * size, size};
        const Row *first = g_hash_table_lookup(known, &rows[id]);
        if (!first)
            g_hash_table_add(known, &rows[id]);
        ids[id] =
            first ? ids[first - rows] : g_array_append_vals(*table, rows[id].bytes, 1)->len - 1;
    }
    return ids;
}
