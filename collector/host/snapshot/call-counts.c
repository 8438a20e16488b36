#include "collector/host/snapshot/call-counts.h"

#include "data/symbols/elf-contents.h"

#include <string.h>

enum { DIRECT_CALL = 0xE8, DIRECT_CALL_SIZE = 5 };

static guint hash_count(gconstpointer data) {
    const TtCallCount *count = data;
    const guint64 odd = 0x9E3779B97F4A7C15U;
    return (
        guint)((((count->caller * odd + count->callee) * odd + count->site) * odd + count->thread) *
                   odd >>
               32);
}

static gboolean same_count(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, offsetof(TtCallCount, calls)) == 0;
}

GHashTable *tt_call_counts_new(void) {
    return g_hash_table_new_full(hash_count, same_count, g_free, NULL);
}

GHashTable *tt_call_counts_new_index(void) {
    return g_hash_table_new(hash_count, same_count);
}

void tt_call_counts_add(GHashTable *counts, const TtCallCount *more) {
    TtCallCount *count = g_hash_table_lookup(counts, more);
    if (count)
        count->calls = tt_figure_add(count->calls, more->calls);
    else
        g_hash_table_add(counts, g_memdup2(more, sizeof *more));
}

static void copy_count(gpointer count, gpointer unused, gpointer into) {
    tt_call_counts_add(into, count);
}

GHashTable *tt_call_counts_copy(GHashTable *counts) {
    GHashTable *copy = tt_call_counts_new();
    g_hash_table_foreach(counts, copy_count, copy);
    return copy;
}

// The patched function that the call before a return address leads straight to, or 0.
static TtPlace called_before(const TtModuleRegistry *registry, TtPlace end) {
    const guint8 *code = tt_elf_bytes(tt_module_registry_elf(registry, end),
                                      tt_place_address(end) - DIRECT_CALL_SIZE, DIRECT_CALL_SIZE);
    gint32 distance;
    if (!code || code[0] != DIRECT_CALL)
        return 0;
    memcpy(&distance, code + 1, sizeof distance);
    TtPlace target = end + (guint64)(gint64)distance;
    return tt_module_registry_patched_function(registry, target) == target ? target : 0;
}

// A return address names the caller, unless that has jumped to the callee without a stub.
TtCallCount tt_call_count_of_counter(const TtModuleRegistry *registry,
                                     const TtCounterCopy *counter) {
    TtCallCount count = {.callee = counter->function, .thread = TT_NO_ID};
    TtPlace around = tt_module_registry_patched_function(registry, counter->site - 1), jumper = 0;
    if (counter->flags & TT_COUNTER_TAIL)
        jumper = counter->caller;
    if (!jumper && around && counter->flags & TT_COUNTER_LOOKED_UP)
        jumper = called_before(registry, counter->site);
    if (jumper && (jumper != counter->function || counter->flags & TT_COUNTER_TAIL)) {
        count.caller = jumper;
        return count;
    }
    count.caller = around ? around : counter->caller;
    if (tt_place_module(count.caller) == tt_place_module(counter->site))
        count.site = counter->site;
    return count;
}

TtCallCount tt_call_count_of_plain_site(const TtModuleRegistry *registry, gint64 plan,
                                        guint32 site) {
    TtCounterCopy counter = {0};
    if (!tt_shared_plans_plain_site(tt_module_registry_plans(registry), plan, site,
                                    &counter.function, &counter.site))
        return (TtCallCount){.thread = TT_NO_ID};
    return tt_call_count_of_counter(registry, &counter);
}

// A patched caller may have had no frame.
TtCallCount tt_call_count_of_arc(const TtModuleRegistry *registry, TtPlace from, TtPlace to,
                                 const TtArcCopy *arc) {
    TtPlace around = tt_module_registry_patched_function(registry, arc->site - 1);
    TtCallCount count = {around && tt_place_module(from) != TT_MODULE_NAMED ? around : from, to,
                         .thread = TT_NO_ID, .inlined = (arc->flags & TT_ARC_INLINED) != 0};
    if (count.inlined || tt_place_module(count.caller) == tt_place_module(arc->site))
        count.site = arc->site;
    return count;
}

static void add_calls(GHashTable *counts, TtCallCount count, TtId row, gint64 calls) {
    count.thread = row;
    count.calls = calls;
    tt_call_counts_add(counts, &count);
}

void tt_call_counts_add_thread(GHashTable *counts, const TtModuleRegistry *registry,
                               const TtThreadCopy *thread, TtId row) {
    for (guint i = 0; i < thread->counters->len; i++) {
        const TtCounterCopy *counter = &g_array_index(thread->counters, TtCounterCopy, i);
        add_calls(counts, tt_call_count_of_counter(registry, counter), row, counter->calls);
    }
    for (guint i = 0; i < thread->arcs->len; i++) {
        const TtArcCopy *arc = &g_array_index(thread->arcs, TtArcCopy, i);
        if (arc->calls == 0 || arc->flags & (TT_ARC_PATCHED | TT_ARC_EXCLUDED))
            continue;
        TtPlace from = tt_thread_copy_context(thread, arc->from)->function;
        TtPlace to = tt_thread_copy_context(thread, arc->to)->function;
        add_calls(counts, tt_call_count_of_arc(registry, from, to, arc), row, arc->calls);
    }
}
