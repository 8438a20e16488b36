// Pairs the functions of two builds, whose paths, clone suffixes and hashes may differ.
#pragma once

#include "data/model/session.h"

// For each function of `before`, its id in `after` or TT_NO_ID, as a new array. Functions pair only
// where there is one candidate on each side. Counts in `unnamed` those that cannot pair because
// they go by an address in a module that was rebuilt.
TtId *tt_compare_match(const TtSession *before, const TtSession *after, guint *unnamed);
