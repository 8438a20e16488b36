#include "collector/host/snapshot/page-sums.h"

#include <string.h>

typedef struct {
    gint64 plan;
    guint32 first;
    TtId thread;
} Key;

typedef struct {
    Key key;
    gint64 calls[TT_PAGE_SLOTS];
} Sum;

struct TtPageSums {
    const TtModuleRegistry *registry;
    GHashTable *sums; // A set of Sum, by their Key.
};

static guint hash_key(gconstpointer data) {
    const Key *key = data;
    return ((guint)key->plan * 31 + key->thread) * 8191 + key->first / TT_PAGE_SLOTS;
}

static gboolean same_key(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(Key)) == 0;
}

TtPageSums *tt_page_sums_new(const TtModuleRegistry *registry) {
    TtPageSums sums = {registry, g_hash_table_new_full(hash_key, same_key, g_free, NULL)};
    return g_memdup2(&sums, sizeof sums);
}

void tt_page_sums_free(TtPageSums *sums) {
    g_hash_table_unref(sums->sums);
    g_free(sums);
}

static Sum *sum_of(TtPageSums *sums, Key key) {
    Sum *sum = g_hash_table_lookup(sums->sums, &key);
    if (!sum) {
        sum = g_new0(Sum, 1);
        sum->key = key;
        g_hash_table_add(sums->sums, sum);
    }
    return sum;
}

void tt_page_sums_add(TtPageSums *sums, TtId thread, const TtPageCopy *page) {
    Sum *sum = sum_of(sums, (Key){page->plan, page->first, thread});
    for (guint i = 0; i < TT_PAGE_SLOTS; i++)
        sum->calls[i] += page->calls[i];
}

static void add_sum(gpointer key, gpointer value, gpointer sums) {
    const Sum *more = value;
    Sum *sum = sum_of(sums, more->key);
    for (guint i = 0; i < TT_PAGE_SLOTS; i++)
        sum->calls[i] += more->calls[i];
}

void tt_page_sums_add_all(TtPageSums *sums, const TtPageSums *more) {
    g_hash_table_foreach(more->sums, add_sum, sums);
}

void tt_page_sums_drain(TtPageSums *sums, GArray *counts) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums->sums);
    for (gpointer value; g_hash_table_iter_next(&each, &value, NULL);) {
        const Sum *sum = value;
        for (guint i = 0; i < TT_PAGE_SLOTS; i++) {
            if (sum->calls[i] <= 0)
                continue;
            TtCallCount count =
                tt_call_count_of_plain_site(sums->registry, sum->key.plan, sum->key.first + i);
            count.thread = sum->key.thread;
            count.calls = sum->calls[i];
            if (count.callee)
                g_array_append_val(counts, count);
        }
    }
    g_hash_table_remove_all(sums->sums);
}
