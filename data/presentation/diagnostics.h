// Says in plain sentences how far a session's figures can be trusted.
#pragma once

#include "data/model/session.h"

typedef enum {
    TT_DIAGNOSTIC_FACT,    // How it was measured.
    TT_DIAGNOSTIC_CAVEAT,  // Some figures need care.
    TT_DIAGNOSTIC_WARNING, // Something is missing or wrong.
} TtDiagnosticLevel;

typedef struct {
    TtDiagnosticLevel level;
    char *text; // Translated, valid UTF-8, not markup.
    // For a note that changes how to read the figures, what to do about it on the command line;
    // otherwise NULL.
    const char *remedy;
} TtDiagnostic;

// A new array of TtDiagnostic, gravest first, which includes the session's own warnings.
GArray *tt_diagnostics_list(const TtSession *session);

// A flag of a function that whoever reads its figures should know of.
typedef struct {
    TtFunctionFlags flag;
    const char *sign;                // One character, where there is no room for the label.
    const char *label, *explanation; // Translate them with _().
} TtBadge;

const TtBadge *tt_diagnostics_badges(gsize *count);

// The recorded module whose nameless functions have most of the total, if that is notable;
// otherwise TT_NO_ID. `share` may be NULL.
TtId tt_diagnostics_nameless_module(const TtSession *session, double *share);
