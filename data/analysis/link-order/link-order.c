#include "data/analysis/link-order/link-order.h"

#include "data/analysis/link-order/algorithms.h"
#include "data/model/priority-queue.h"
#include "data/util/error.h"

#include <glib/gi18n.h>

static const TtOrderAlgorithm algorithms[] = {
    {TT_ORDER_CLUSTER, N_("Call-chain clustering"),
     N_("Puts each function after its main caller, and the busiest code for its size first."),
     tt_order_cluster},
    {TT_ORDER_CLASSIC, N_("Classic trace.def"),
     N_("Puts functions that call each other often side by side."), tt_order_classic},
};

static const struct Target {
    const char *format, *algorithm;
    const char *linker, *option, *more;
} targets[] = {
    {"trace-def", TT_ORDER_CLASSIC, NULL, NULL, NULL},
    {"symbol-order", TT_ORDER_CLUSTER, "lld",
     "--symbol-ordering-file=", " -Wl,--no-warn-symbol-ordering"},
    {"section-order", TT_ORDER_CLUSTER, "gold", "--section-ordering-file=", ""},
    {"linker-script", TT_ORDER_CLUSTER, "bfd", "--script=", ""},
};

const TtOrderAlgorithm *tt_link_order_algorithms(guint *count) {
    *count = G_N_ELEMENTS(algorithms);
    return algorithms;
}

static const struct Target *find_target(const char *format) {
    for (gsize i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_str_equal(targets[i].format, format))
            return &targets[i];
    return NULL;
}

const char *tt_link_order_default(const char *format) {
    const struct Target *target = find_target(format);
    return target ? target->algorithm : NULL;
}

char *tt_link_order_flags(const char *format, const char *path) {
    const struct Target *target = find_target(format);
    if (!target || !target->linker)
        return NULL;
    gboolean plain = !path[strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./+-")];
    g_autofree char *word = plain ? g_strdup(path) : g_shell_quote(path);
    // -Wl would split the path at a comma.
    return g_strconcat("-ffunction-sections -fuse-ld=", target->linker,
                       strchr(path, ',') ? " -Xlinker " : " -Wl,", target->option, word,
                       target->more, NULL);
}

static const TtOrderAlgorithm *find_algorithm(const char *name, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(algorithms); i++) {
        if (g_str_equal(algorithms[i].name, name))
            return &algorithms[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", algorithms[i].name);
    }
    g_autofree char *shown = g_utf8_make_valid(name, -1);
    g_set_error(error, TT_ERROR, TT_ERROR_USAGE,
                _("There is no link order called “%s”. Choose one of: %s."), shown, names->str);
    return NULL;
}

GArray *tt_link_order(const TtSession *session, const char *algorithm, GCancellable *cancellable,
                      GError **error) {
    const TtOrderAlgorithm *found = find_algorithm(algorithm, error);
    if (!found)
        return NULL;
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(TtId));
    found->fill(order, session, cancellable);
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;
    return g_steal_pointer(&order);
}

enum { PAGE_BYTES = 4096 };
static const double hot_share = 0.99;

// Sums heat by page, for functions that come in order of module and address.
typedef struct {
    GArray *pages; // TtWeightedId: a run of `extra` pages, with the heat of each.
    TtId module;
    guint64 last;
} PageCounter;

static void add_pages(PageCounter *counter, guint64 first, guint32 count, double heat) {
    if (counter->pages->len > 0 && count == 1 && first == counter->last)
        tt_priority_queue_at(counter->pages, counter->pages->len - 1)->weight += heat;
    else if (count > 0)
        tt_priority_queue_append(counter->pages, heat, counter->pages->len, count);
    counter->last = first + count - 1;
}

static void add_code(PageCounter *counter, TtId module, guint64 address, guint32 size,
                     double heat) {
    if (module != counter->module)
        counter->last = G_MAXUINT64;
    counter->module = module;
    guint64 page = address / PAGE_BYTES;
    guint32 head = MIN(size, PAGE_BYTES - (guint32)(address % PAGE_BYTES));
    guint32 whole = (size - head) / PAGE_BYTES, tail = (size - head) % PAGE_BYTES;
    add_pages(counter, page, 1, heat * head / size);
    add_pages(counter, page + 1, whole, heat * PAGE_BYTES / size);
    if (tail > 0)
        add_pages(counter, page + 1 + whole, 1, heat * tail / size);
}

static void count_pages(GArray *pages, gint64 *all, gint64 *hot) {
    double wanted = 0;
    for (guint i = 0; i < pages->len; i++)
        wanted += hot_share * tt_priority_queue_at(pages, i)->weight *
                  tt_priority_queue_at(pages, i)->extra;
    tt_priority_queue_sort(pages);
    *all = *hot = 0;
    for (guint i = 0; i < pages->len; i++) {
        const TtWeightedId *run = tt_priority_queue_at(pages, i);
        *all += run->extra;
        for (guint32 k = 0; k < run->extra && wanted > 0; k++, ++*hot)
            wanted -= run->weight;
    }
}

static int compare_modules(gconstpointer left, gconstpointer right, gpointer session) {
    TtId a = tt_session_function(session, *(const TtId *)left)->module;
    TtId b = tt_session_function(session, *(const TtId *)right)->module;
    return (a > b) - (a < b);
}

static int compare_addresses(gconstpointer left, gconstpointer right, gpointer session) {
    guint64 a = tt_session_function(session, *(const TtId *)left)->address;
    guint64 b = tt_session_function(session, *(const TtId *)right)->address;
    int modules = compare_modules(left, right, session);
    return modules ? modules : (a > b) - (a < b);
}

static GArray *pages_of_layout(const TtSession *session, GArray *ids, const double *heat,
                               gboolean packed) {
    // The sort is stable, so the order within a module lasts.
    g_array_sort_with_data(ids, packed ? compare_modules : compare_addresses, (gpointer)session);
    PageCounter counter = {tt_priority_queue_new(), TT_NO_ID, G_MAXUINT64};
    guint64 next = 0;
    for (guint i = 0; i < ids->len; i++) {
        TtId id = g_array_index(ids, TtId, i);
        const TtFunction *function = tt_session_function(session, id);
        if (function->module != counter.module)
            next = 0;
        add_code(&counter, function->module, packed ? next : function->address, function->size,
                 heat[id]);
        next += tt_order_aligned(function->size);
    }
    return counter.pages;
}

TtOrderPages tt_link_order_pages(const TtSession *session, const GArray *order) {
    TtOrderPages pages = {TT_UNKNOWN, TT_UNKNOWN, TT_UNKNOWN, TT_UNKNOWN};
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (guint i = 0; i < order->len; i++) {
        const TtFunction *function = tt_session_function(session, g_array_index(order, TtId, i));
        if (function->address && function->size)
            g_array_append_val(ids, g_array_index(order, TtId, i));
    }
    // A few stubs without a size hardly matter; more would make the counts too low.
    if (ids->len == 0 || ids->len < order->len - order->len / 4)
        return pages;
    g_autofree double *heat = tt_order_heat(session);
    g_autoptr(GArray) after = pages_of_layout(session, ids, heat, TRUE);
    g_autoptr(GArray) before = pages_of_layout(session, ids, heat, FALSE);
    count_pages(before, &pages.before, &pages.hot_before);
    count_pages(after, &pages.after, &pages.hot_after);
    return pages;
}
