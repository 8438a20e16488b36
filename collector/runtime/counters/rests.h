// Lets a call site that makes a long streak of frequent short calls "rest": its calls pay for the
// counter and nothing more, until they have become rare or long.
#pragma once

#include "collector/runtime/counters/call-counters.h"

#pragma GCC visibility push(hidden)

// Gives the site a grant that hardly ever runs out.
void tt_rests_begin(TtRuntimeThread *thread, const TtCountedCall *call, TtCallCounter *counter);

// For each timed call. Now and then it takes back the grants of sites that have slowed down.
void tt_rests_review(TtRuntimeThread *thread);

#pragma GCC visibility pop
