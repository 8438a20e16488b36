// Carries rows over from one session to a new one, each with its own copy of its strings.
#pragma once

#include "data/model/builder.h"

// A builder with all that `original` holds, so that one can be finished while the other goes on.
TtBuilder *tt_copy_builder(TtBuilder *original);

// Appends rows to `into`, one of the builder's tables. Returns the first of the copies, or NULL.
gpointer tt_copy_rows(TtBuilder *builder, GArray *into, gconstpointer rows, guint count);

// A builder with the session's info, warnings, modules and skipped functions. Module ids last.
TtBuilder *tt_copy_begin(const TtSession *session);

// Appends the function without a look-up, so tt_builder_function() does not find it.
TtId tt_copy_function(TtBuilder *builder, const TtFunction *function);

// Copies each table that the builder has no rows in yet, but for the session's tables in `except`,
// which ends with NULL. Ids stay as they are.
void tt_copy_other_tables(TtBuilder *builder, const TtSession *session,
                          const GArray *const *except);

// Adds the counts on a timed session's paths as counts by thread. `functions` and `threads` have
// the builder's ids, or are NULL if those are the same.
void tt_copy_path_counts(TtBuilder *builder, const TtSession *session, const TtId *functions,
                         const TtId *threads);

// Copies the threads that are set in `keep`, or all for NULL, and their processes. Returns the new
// id of each thread, or TT_NO_ID, to free with g_free().
TtId *tt_copy_threads(TtBuilder *builder, const TtSession *session, const guint8 *keep);
