#include "data/symbols/demangle.h"

#include <libiberty/demangle.h>

char *tt_demangle(const char *symbol) {
    int style = g_str_has_prefix(symbol, "_D") ? DMGL_DLANG : DMGL_AUTO;
    g_autofree char *name = cplus_demangle(symbol, style | DMGL_PARAMS | DMGL_ANSI);
    if (!name && g_utf8_validate(symbol, -1, NULL))
        return NULL;
    return g_utf8_make_valid(name ? name : symbol, -1);
}
