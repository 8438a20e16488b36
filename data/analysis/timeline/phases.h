// Divides a run into phases, within each of which the program does much the same.
#pragma once

#include "data/analysis/timeline/lanes.h"

typedef struct {
    TtInterval when;
    TtActivity activity; // Idle threads aside.
    TtId mark;           // What sets it apart from its neighbours, if not `hottest`; or TT_NO_ID.
    TtId hottest;        // The one with the most self time; while nothing runs, with most waiting.
} TtPhase;

// The function to call it by; TT_NO_ID if it has no samples.
static inline TtId tt_phase_namesake(const TtPhase *phase) {
    return phase->mark != TT_NO_ID ? phase->mark : phase->hottest;
}

// A short list of TtPhase, which cover the timeline in order. It is empty if there is none.
GArray *tt_phases_find(const TtLanes *lanes);
