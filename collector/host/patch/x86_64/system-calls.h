// Lists the system calls that a function makes by instructions of its own.
#pragma once

#include "collector/host/patch/code-map.h"

enum { TT_UNKNOWN_VALUE = -1 };

// The values are the last constants that were put into the registers, or TT_UNKNOWN_VALUE.
typedef struct {
    guint64 address;
    gint64 number, first_argument;
    gint64 likely_number; // It also follows a copy from another register.
    gboolean is_sure;     // No jump and no other instruction can have changed the number.
} TtSystemCall;

// Returns them in order, as TtSystemCall. It also marks where the range's instructions start.
GArray *tt_code_map_system_calls(TtCodeMap *map, const TtCodeRange *range);
