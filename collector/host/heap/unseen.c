#include "collector/host/heap/unseen.h"

#include "collector/host/heap/owners.h"
#include "collector/host/patch/allocators.h"
#include "data/demangle/demangle.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

enum {
    NOTABLE_MAPPING = 1 << 20,
    // How far above the allocator such a function may stand.
    MOST_WRAPPERS = 8,
};

static char *name_of(const char *symbol) {
    g_autofree char *name = tt_demangle(symbol);
    return g_utf8_make_valid(name ? name : symbol, -1);
}

// An allocator also maps memory from its constructor and its own threads, and so does the C library
// for threads' stacks.
void tt_heap_warn_of_mapper(TtBuilder *builder, const TtCodeFunction *function, guint64 bytes) {
    const TtCodeModule *module = function->module;
    if (bytes < NOTABLE_MAPPING || !module || module->role != TT_ROLE_ORDINARY ||
        tt_module_has_allocator(module->elf, TRUE))
        return;
    g_autofree char *name = name_of(function->symbol);
    g_autofree char *size = tt_units_bytes((double)bytes);
    if (tt_elf_exports(module->elf, "PyObject_Malloc"))
        tt_builder_warn(builder,
                        _("Python keeps small objects in memory of its own, so the figures "
                          "of the heap lack them. Run it with PYTHONMALLOC=malloc."));
    else
        tt_builder_warn(builder,
                        _("%s took %s from the kernel by itself. That memory, and any blocks that "
                          "the program’s own allocator makes of it, are not in the figures of the "
                          "heap."),
                        name, size);
}

// Without a symbol, all allocations.
static gsize count_below(GHashTable *counts, const char *symbol) {
    gsize sum = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, counts);
    for (gpointer key, count; g_hash_table_iter_next(&each, &key, &count);) {
        const TtHeapStep *step = key;
        for (int i = 0; step && i < MOST_WRAPPERS; i++, step = step->caller)
            if (!symbol || g_str_equal(step->frame.function->symbol, symbol)) {
                sum += GPOINTER_TO_SIZE(count);
                break;
            }
    }
    return sum;
}

// One that passes its calls on may do so by a jump, and then be missing from the paths.
static gboolean hides_blocks(const TtSession *draft, TtId id, GHashTable *counts) {
    const TtFunction *function = tt_session_function(draft, id);
    gint64 passed_on = 0;
    for (TtId edge = 0; edge < draft->edges->len; edge++)
        if (tt_session_edge(draft, edge)->caller == id)
            passed_on = tt_figure_add(passed_on, MAX(tt_session_edge(draft, edge)->calls, 0));
    return count_below(counts, passed_on > function->calls / 2 ? NULL : function->symbol) <=
           (gsize)function->calls / 2;
}

// A library's operator new is known to call malloc, or to be patched itself.
void tt_heap_warn_of_pools(TtBuilder *builder, GHashTable *counts) {
    const TtSession *draft = tt_builder_session(builder);
    for (TtId id = 0; id < draft->functions->len; id++) {
        const TtFunction *function = tt_session_function(draft, id);
        if (function->calls <= 1 || !tt_heap_symbol_may_hide_blocks(function->symbol) ||
            (function->flags & TT_FUNCTION_LIBRARY && g_str_has_prefix(function->symbol, "_Z")) ||
            !hides_blocks(draft, id, counts))
            continue;
        g_autofree char *name = name_of(function->symbol);
        g_autofree char *calls = tt_units_count((double)function->calls);
        tt_builder_warn(builder,
                        _("%s was called %s times, and mostly did without malloc. The blocks of "
                          "that allocator cannot be seen, so the figures of the heap lack them."),
                        name, calls);
    }
}
