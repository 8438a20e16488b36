#include "collector/host/heap/history.h"

enum { MOST_CHANGES = 1 << 18, FIRST_STEP = 10000000 };

typedef struct {
    TtHeapSource source;
    const TtHeapAccount *account;     // At the host's address.
    guint64 blocks, bytes, temporary; // As last read.
} Account;

typedef struct {
    GHashTable *by_address; // Account, by the image's address for it.
    GPtrArray *accounts;
    gint64 began; // It has no earlier change.
} Image;

typedef struct {
    TtHeapSource *source; // NULL if it is of no row.
    TtHeapIncrement figures;
} Change;

struct TtHeapHistory {
    const TtSegment *segment;
    GHashTable *images;
    GArray *changes; // In order of time.
    guint room;
    gint64 step; // Of the next summing.
};

static void free_image(gpointer data) {
    g_autofree Image *image = data;
    g_hash_table_unref(image->by_address);
    g_ptr_array_unref(image->accounts);
}

TtHeapHistory *tt_heap_history_new(const TtSegment *segment) {
    TtHeapHistory history = {segment, g_hash_table_new_full(NULL, NULL, NULL, free_image),
                             g_array_new(FALSE, FALSE, sizeof(Change)), MOST_CHANGES, FIRST_STEP};
    return g_memdup2(&history, sizeof history);
}

void tt_heap_history_free(TtHeapHistory *history) {
    g_hash_table_unref(history->images);
    g_array_unref(history->changes);
    g_free(history);
}

static void add_figures(TtHeapIncrement *sum, const TtHeapIncrement *more) {
    sum->allocated.blocks = tt_figure_add(sum->allocated.blocks, more->allocated.blocks);
    sum->allocated.bytes = tt_figure_add(sum->allocated.bytes, more->allocated.bytes);
    sum->temporary = tt_figure_add(sum->temporary, more->temporary);
}

// All changes within a step take the time of its last, and those of one source become one.
static void sum_steps(TtHeapHistory *history) {
    Change *changes = (Change *)history->changes->data;
    g_autoptr(GHashTable) sums = g_hash_table_new(NULL, NULL);
    guint kept = 0;
    for (guint at = 0, end = 0; at < history->changes->len; g_hash_table_remove_all(sums)) {
        while (end < history->changes->len && changes[end].figures.time / history->step ==
                                                  changes[at].figures.time / history->step)
            end++;
        for (gint64 time = changes[end - 1].figures.time; at < end; at++) {
            Change *sum = g_hash_table_lookup(sums, changes[at].source);
            if (sum) {
                add_figures(&sum->figures, &changes[at].figures);
                continue;
            }
            changes[kept] = changes[at];
            changes[kept].figures.time = time;
            g_hash_table_insert(sums, changes[kept].source, &changes[kept]);
            kept++;
        }
    }
    g_array_set_size(history->changes, kept);
}

// A program with very many paths has more changes than that at any step.
static void make_room(TtHeapHistory *history, gint64 now) {
    enum { FEWEST_STEPS = 16 };
    sum_steps(history);
    for (; history->changes->len > history->room / 2 && history->step < now / FEWEST_STEPS;
         sum_steps(history))
        history->step *= 2;
    history->room = MAX(history->room, 2 * history->changes->len);
}

// Lists grow only at their heads, so a known account ends the search, and any loop too.
static void find_accounts(const TtHeapHistory *history, const TtImage *image, Image *own,
                          const TtHeapAccount *address) {
    const TtHeapAccount *account;
    for (; !g_hash_table_contains(own->by_address, address) &&
           (account = tt_segment_at(history->segment, image->base, address, sizeof *account));
         address = TT_FETCH(account->older)) {
        Account *added = g_memdup2(&(Account){.account = account}, sizeof *added);
        g_ptr_array_add(own->accounts, added);
        g_hash_table_insert(own->by_address, (gpointer)address, added);
    }
}

// A figure that makes no sense waits until it does.
static gint64 take_rise(guint64 *seen, guint64 now) {
    guint64 rise = now >= *seen && now <= G_MAXINT64 ? now - *seen : 0;
    *seen += rise;
    return (gint64)rise;
}

void tt_heap_history_read(TtHeapHistory *history, const TtImage *image, const TtSharedHeap *heap,
                          gint64 time) {
    const GArray *changes = history->changes;
    time =
        MAX(time, changes->len ? g_array_index(changes, Change, changes->len - 1).figures.time : 0);
    Image *own = g_hash_table_lookup(history->images, image);
    if (!own) {
        own = g_memdup2(
            &(Image){g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free), time},
            sizeof *own);
        g_hash_table_insert(history->images, (gpointer)image, own);
    }
    const TtSharedHeapThread *thread = __atomic_load_n(&heap->threads, __ATOMIC_ACQUIRE);
    for (guint seen = 0;
         seen < history->segment->chunk_count &&
         (thread = tt_segment_at(history->segment, image->base, thread, sizeof *thread));
         seen++, thread = TT_FETCH(thread->older))
        find_accounts(history, image, own, __atomic_load_n(&thread->accounts, __ATOMIC_ACQUIRE));
    for (guint i = 0; i < own->accounts->len; i++) {
        Account *known = own->accounts->pdata[i];
        Change change = {&known->source, {.time = time}};
        TtHeapIncrement *rise = &change.figures;
        rise->temporary = take_rise(&known->temporary, TT_FETCH(known->account->temporary));
        rise->allocated.blocks =
            take_rise(&known->blocks, TT_FETCH(known->account->allocated.blocks));
        rise->allocated.bytes = take_rise(&known->bytes, TT_FETCH(known->account->allocated.bytes));
        if (rise->temporary || rise->allocated.blocks || rise->allocated.bytes)
            g_array_append_val(history->changes, change);
    }
    if (changes->len > history->room)
        make_room(history, time);
}

TtHeapSource *tt_heap_history_source(const TtHeapHistory *history, const TtImage *image,
                                     const TtHeapAccount *account) {
    const Image *own = g_hash_table_lookup(history->images, image);
    return own ? g_hash_table_lookup(own->by_address, account) : NULL;
}

void tt_heap_history_retire(TtHeapHistory *history, const TtImage *image) {
    const Image *own = g_hash_table_lookup(history->images, image);
    if (!own)
        return;
    g_autoptr(GHashTable) ending = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < own->accounts->len; i++)
        g_hash_table_add(ending, own->accounts->pdata[i]);
    Change *changes = (Change *)history->changes->data;
    for (guint i = history->changes->len; i-- > 0 && changes[i].figures.time >= own->began;)
        if (g_hash_table_contains(ending, changes[i].source))
            changes[i].source = changes[i].source->heir;
    g_hash_table_remove(history->images, image);
}

static void forget_heirs(gpointer key, gpointer value, gpointer unused) {
    const Image *own = value;
    for (guint i = 0; i < own->accounts->len; i++)
        ((Account *)own->accounts->pdata[i])->source.heir = NULL;
}

void tt_heap_history_write(const TtHeapHistory *history, TtSession *draft) {
    for (guint i = 0; i < history->changes->len; i++) {
        Change change = g_array_index(history->changes, Change, i);
        if (!change.source || !change.source->heir)
            continue;
        change.figures.allocation = change.source->heir->allocation;
        g_array_append_val(draft->heap_increments, change.figures);
    }
    g_hash_table_foreach(history->images, forget_heirs, NULL);
}
