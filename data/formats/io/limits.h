// How much a profile may ask of a reader. docs/formats.md states the same figures.
#pragma once

#include <glib.h>

#define TT_MIB ((guint64)1 << 20)

#define TT_LIMIT_FILE (8192 * TT_MIB)   // On disk, and again once decompressed.
#define TT_LIMIT_BINARY (1024 * TT_MIB) // The same, for a format that is read whole.
#define TT_LIMIT_LINE (64 * TT_MIB)     // A line of folded stacks holds a whole stack.
#define TT_LIMIT_NAME (1 * TT_MIB)
#define TT_LIMIT_DEPTH 2000000 // Frames in one stack.

// Profiles shrink some 5 to 50 times; deflate can reach 1,032, and 229 at its fastest level.
#define TT_LIMIT_EXPANSION 250
#define TT_LIMIT_FREE_EXPANSION (16 * TT_MIB)

// A format that numbers its names can repeat a long one for two bytes. Names above the first length
// may be repeated up to the second in all, plus the third times the file.
#define TT_LIMIT_SHORT_NAME 4096
#define TT_LIMIT_FREE_REUSE (128 * TT_MIB)
#define TT_LIMIT_REUSE 32

static inline gboolean tt_limit_is_bomb(guint64 packed, guint64 unpacked) {
    return unpacked > TT_LIMIT_FREE_EXPANSION && unpacked / TT_LIMIT_EXPANSION > packed;
}
