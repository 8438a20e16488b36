// Says in plain sentences how far a session's figures can be trusted.
#pragma once

#include "data/session.h"

typedef enum {
    TT_TRUST_FACT,    // How it was measured.
    TT_TRUST_CAVEAT,  // Some figures need care.
    TT_TRUST_WARNING, // Something is missing or wrong.
} TtTrustLevel;

typedef struct {
    TtTrustLevel level;
    char *text; // Translated, valid UTF-8, not markup.
} TtTrustNote;

// A new array of TtTrustNote, gravest first, which includes the session's own warnings.
GArray *tt_trust_account(const TtSession *session);

// A flag of a function that whoever reads its figures should know of.
typedef struct {
    TtFunctionFlags flag;
    const char *sign;                // One character, where there is no room for the label.
    const char *label, *explanation; // Translate them with _().
} TtMark;

const TtMark *tt_trust_marks(gsize *count);
