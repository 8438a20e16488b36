// Makes the session that a filter describes.
#pragma once

#include "data/analysis/filter/filter.h"

#include <gio/gio.h>

// A new session with ids of its own, or a new reference if `filter` is empty. Its title gains
// the rules, and its warnings say what is estimated or could not be carried over. A source without
// call paths gets estimated ones. Fails with TT_ERROR_USAGE when a rule matches nothing.
TtSession *tt_filter_apply(const TtSession *session, const TtFilter *filter,
                           GCancellable *cancellable, GError **error);
