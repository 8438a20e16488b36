// Tells the names of functions that the linker folded into one from the aliases of one function.
#include "data/demangle/demangle.h"
#include "data/demangle/short-names.h"
#include "data/symbols/elf-private.h"

#include <string.h>

enum { MOST_NAMES = 32 };

// An alias that was meant is weak, begins with an underscore, has a compiler's suffix, or is one of
// a library's exports. Those of a C++ constructor demangle alike.
static gboolean may_be_folded(TtElf *elf, const TtElfLabel *label, const TtElfFunction *function,
                              gboolean mangled) {
    if (label->type != STT_FUNC || label->size != function->size || strstr(label->name, ".local"))
        return FALSE;
    return mangled || (*label->name != '_' && label->binding != STB_WEAK &&
                       !strchr(label->name, '.') && !elf->info.soname);
}

char *tt_elf_folded_names(TtElf *elf, const TtElfFunction *function) {
    guint count;
    const TtElfLabel *labels = tt_elf_labels(elf, &count);
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (guint at = tt_rows_below(labels, count, sizeof *labels, function->address);
         at < count && labels[at].address == function->address && names->len <= MOST_NAMES; at++) {
        if (g_str_equal(labels[at].name, function->symbol))
            continue;
        if (names->len == 0) {
            char *own = tt_demangle(function->symbol);
            g_ptr_array_add(names, own ? own : g_strdup(function->symbol));
        }
        g_autofree char *demangled = tt_demangle(labels[at].name);
        const char *name = demangled ? demangled : labels[at].name;
        if (may_be_folded(elf, &labels[at], function, demangled != NULL) &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(names->len < MOST_NAMES ? name : "…"));
    }
    return names->len > 1 ? g_strjoinv(TT_FOLDED_NAMES, (GStrv)names->pdata) : NULL;
}
