// Reads LEB128: a number in groups of seven bits, the lowest first.
#pragma once

#include <glib.h>

// Advances `at`. FALSE if the number does not end before `end`, or within ten bytes.
static inline gboolean tt_varint_take(const guint8 **at, const guint8 *end, guint64 *value) {
    *value = 0;
    for (guint shift = 0; shift < 64 && *at < end; shift += 7) {
        guint8 byte = *(*at)++;
        *value |= (guint64)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return TRUE;
    }
    return FALSE;
}
