// Looks through a session for what is worth a finding; findings.c puts it into words.
#pragma once

#include "data/analysis/findings/finding.h"

typedef struct {
    TtFinding finding; // Without its words.
    double part;  // Of it, what is owed to `caller`; or of a function's time, that in slow calls.
    gint64 calls; // Those that it is about, or TT_UNKNOWN.
    double time;  // And their time.
    double line_part; // Of a hot function's time, what is on the finding's line.
    guint functions;  // How many of the largest make up half of the total.
} TtObservation;

// A new array of TtObservation, the weightiest first.
GArray *tt_observe(const TtSession *session);
