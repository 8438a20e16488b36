#include "data/model/sort.h"

#include <math.h>
#include <string.h>

typedef struct {
    guint64 key;
    TtId id;
    gboolean goes_on; // The text has more bytes than the key holds.
} Item;

// Items whose texts agree in their first `depth` bytes.
typedef struct {
    guint first, count;
    gsize depth;
} Run;

enum { KEY_BYTES = sizeof(guint64), FEW = 48 };

TtId *tt_sort_new_ids(guint count) {
    TtId *ids = g_new(TtId, (gsize)count + 1);
    for (TtId id = 0; id < count; id++)
        ids[id] = id;
    return ids;
}

static void sort_few(Item *items, guint count) {
    for (guint i = 1; i < count; i++) {
        Item item = items[i];
        guint at = i;
        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

// A radix sort, which is several times faster here than qsort() and its calls to compare.
static void sort_items(Item *items, Item *spare, guint count) {
    if (count <= FEW) {
        sort_few(items, count);
        return;
    }
    guint64 varying = 0;
    for (guint i = 0; i < count; i++)
        varying |= items[i].key ^ items[0].key;
    Item *from = items, *to = spare;
    for (int shift = 0; shift < 64; shift += 8) {
        if (!(varying >> shift & 0xFF))
            continue;
        guint next[257] = {0};
        for (guint i = 0; i < count; i++)
            next[(from[i].key >> shift & 0xFF) + 1]++;
        for (guint digit = 0; digit < 256; digit++)
            next[digit + 1] += next[digit];
        for (guint i = 0; i < count; i++)
            to[next[from[i].key >> shift & 0xFF]++] = from[i];
        Item *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

static guint64 key_of_value(double value) {
    if (isnan(value))
        return G_MAXUINT64;
    guint64 bits;
    value += 0.0; // Makes -0 equal to 0.
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

void tt_sort_by_value(TtId *ids, guint count, TtSortValue value, gconstpointer data,
                      gboolean descending) {
    g_autofree Item *items = g_new(Item, 2 * (gsize)count + 1);
    for (guint i = 0; i < count; i++)
        items[i] = (Item){key_of_value(value(ids[i], data) * (descending ? -1 : 1)), ids[i], FALSE};
    sort_items(items, items + count, count);
    for (guint i = 0; i < count; i++)
        ids[i] = items[i].id;
}

static void set_text_key(Item *item, const char *text, gboolean descending) {
    guint64 key = 0;
    int length = 0;
    for (; length < KEY_BYTES && text[length]; length++) {
        guchar byte = (guchar)text[length];
        key |= (guint64)(g_ascii_isupper(byte) ? byte | 0x20 : byte) << (56 - 8 * length);
    }
    item->key = descending ? ~key : key;
    item->goes_on = length == KEY_BYTES;
}

void tt_sort_by_text(TtId *ids, guint count, TtSortText text, gconstpointer data,
                     gboolean descending) {
    g_autofree Item *items = g_new0(Item, 2 * (gsize)count + 1);
    guint known = 0, missing = 0;
    for (guint i = 0; i < count; i++) {
        if (text(ids[i], data))
            items[known++].id = ids[i];
        else
            ids[missing++] = ids[i];
    }
    if (missing)
        memmove(ids + known, ids, missing * sizeof *ids);

    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(Run));
    g_array_append_vals(runs, &(Run){.count = known}, 1);
    while (runs->len) {
        Run run = g_array_index(runs, Run, runs->len - 1);
        g_array_set_size(runs, runs->len - 1);
        Item *part = items + run.first;
        for (guint i = 0; i < run.count; i++)
            set_text_key(&part[i], text(part[i].id, data) + run.depth, descending);
        sort_items(part, items + count, run.count);
        for (guint start = 0, end = 0; start < run.count; start = end) {
            while (end < run.count && part[end].key == part[start].key)
                end++;
            Run tie = {run.first + start, end - start, run.depth + KEY_BYTES};
            if (tie.count > 1 && part[start].goes_on)
                g_array_append_val(runs, tie);
        }
    }
    for (guint i = 0; i < known; i++)
        ids[i] = items[i].id;
}
