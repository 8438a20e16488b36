// Shows inlined functions as rows of their own, or leaves them inside their hosts.
#pragma once

#include "data/model/session.h"

typedef enum {
    TT_INLINING_AS_IS, // A recording has none as rows; an import may.
    TT_INLINING_NONE,
    TT_INLINING_USUAL, // What people are shown unless they ask; see tt_inlining_resolve().
    TT_INLINING_OWN, // The user's. Those of the system's headers stay in the lines that call them.
    TT_INLINING_ALL,
} TtInlining;

// Whether the session knows of any inlined function, as a row or within its lines.
gboolean tt_inlining_is_known(const TtSession *session);

// What TT_INLINING_USUAL means for the session. It is the user's inlined functions, unless the rows
// would lose something for them: the timers' exact times, or the spread between runs.
TtInlining tt_inlining_resolve(const TtSession *session, TtInlining inlining);

// A new session of the same event, or a new reference if nothing changes. A function keeps its
// tree time and its calls. An inlined one has TT_FUNCTION_INLINED, and unknown calls.
TtSession *tt_inlining_apply(const TtSession *session, TtInlining inlining);
