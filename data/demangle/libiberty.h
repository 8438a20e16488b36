// Calls libiberty's demanglers, and tells for which symbols that is harmless.
//
// Back references let a symbol of 200 bytes expand to gigabytes, or take hours to print nothing,
// and the demanglers for D and C++ recurse once for each level of nesting. None can be told to
// stop.
#pragma once

#include <glib.h>

typedef enum {
    TT_MANGLING_CXX,
    TT_MANGLING_CXX_NO_PARAMETERS,
    TT_MANGLING_RUST,
    TT_MANGLING_D,
} TtMangling;

// Whether the symbol is so short and plain that it cannot take much time, memory or stack.
gboolean tt_libiberty_is_harmless(const char *symbol, TtMangling mangling);

// The name, in any bytes; NULL if `symbol` is not in that mangling, or would grow over 256 times.
char *tt_libiberty_demangle(const char *symbol, TtMangling mangling);
