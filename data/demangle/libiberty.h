// Runs libiberty's demanglers within limits on output, stack and time.
#pragma once

#include <glib.h>

typedef enum {
    TT_MANGLING_CXX,
    TT_MANGLING_CXX_NO_PARAMETERS,
    TT_MANGLING_RUST,
    TT_MANGLING_D,
} TtMangling;

// The decoded name, in any bytes, or NULL if `symbol` is not in that mangling or exceeds a limit.
char *tt_decode_symbol(const char *symbol, TtMangling mangling);
