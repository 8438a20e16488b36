// One thing worth knowing about a profile, and where to see it.
#pragma once

#include "data/model/session.h"

typedef enum {
    TT_FINDING_WAITING,      // The run mostly waited, in `function` called by `caller`.
    TT_FINDING_HOT_FUNCTION, // Much of the time is in `function` itself.
    TT_FINDING_MANY_CALLS,   // `caller` calls the short `function` very often.
    TT_FINDING_SLOW_CALLS,   // A few calls of `function` take far longer than the rest.
    TT_FINDING_ALLOCATION,   // Much goes to the heap, most of all by `caller` through `function`.
    TT_FINDING_EXCEPTIONS,   // Or to throwing exceptions.
    TT_FINDING_SPREAD,       // No function stands out; `function` is the largest.
    TT_FINDING_HEAP,         // `function` has the most of `event`.
} TtFindingKind;

// What to open so as to see a finding for oneself.
typedef enum {
    TT_EVIDENCE_CALLERS,   // The callers and callees of `function`.
    TT_EVIDENCE_SOURCE,    // `file` and `line`, which are in `caller` if there is one.
    TT_EVIDENCE_DURATIONS, // The durations of `function`.
    TT_EVIDENCE_TREE,      // The call tree.
    TT_EVIDENCE_WAITS,
} TtEvidence;

typedef struct {
    TtFindingKind kind;
    // One sentence, and the figures behind it. Translated, valid UTF-8, not markup; they name no
    // option and no control.
    char *text, *detail;
    double share; // Of the total, or of the run's length for waiting.
    TtEvidence evidence;
    TtId function, caller; // `caller` may be TT_NO_ID.
    const char *file;      // The session's; NULL if unknown.
    guint32 line;
    TtEventId event; // For the heap: the one in which to see it.
} TtFinding;
