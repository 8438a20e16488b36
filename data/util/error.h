// The error domain of all of Ticktree.
#pragma once

#include <glib.h>

#define TT_ERROR (tt_error_quark())

typedef enum {
    TT_ERROR_FAILED,
    TT_ERROR_USAGE,          // The request itself is wrong.
    TT_ERROR_UNKNOWN_FORMAT, // The file is no profile.
    TT_ERROR_EMPTY,          // The file holds nothing, or no figures.
    TT_ERROR_DAMAGED,
    TT_ERROR_LIMIT, // Beyond a stated limit.
    TT_ERROR_MIXED_UNITS,
    TT_ERROR_UNSUPPORTED,
    TT_ERROR_NOT_FOUND,      // The program to launch does not exist.
    TT_ERROR_NOT_EXECUTABLE, // It exists and cannot be run.
    TT_ERROR_REFUSED,        // The system does not allow it.
} TtError;

GQuark tt_error_quark(void);
