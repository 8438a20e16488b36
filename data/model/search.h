// Finds functions: by part of their name, or as the counterpart of one in another session.
#pragma once

#include "data/model/session.h"

#include <gio/gio.h>

// One byte for each function, set where its name or symbol holds every word of `text`, in any
// case. Empty text matches all. Free it with g_free(). NULL only if cancelled.
guint8 *tt_search_functions(const TtSession *session, const char *text, GCancellable *cancellable,
                            GError **error);

// The same for one function.
gboolean tt_search_matches(const TtSession *session, TtId function, const char *text);

// And for any text, such as a shortened name.
gboolean tt_search_text_matches(const char *name, const char *text);

// Whether two functions have the same symbol, module and, if static, file.
gboolean tt_search_is_same(const TtSession *session, TtId function, const TtSession *other,
                           TtId other_function);

// The function of `session` that is `function` of `other`; failing that the only one with its
// symbol; failing that TT_NO_ID. One pass over the functions at worst.
TtId tt_search_counterpart(const TtSession *session, const TtSession *other, TtId function);
