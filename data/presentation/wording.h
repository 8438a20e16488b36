// Rewords the titles that speak of time, for a session that shows the heap instead.
#pragma once

#include "data/model/session.h"

// `text` is translated already, as is the result. Any text that is not such a title, and NULL, stay
// as they are. `session` may be NULL.
const char *tt_wording(const TtSession *session, const char *text) G_GNUC_FORMAT(2);
