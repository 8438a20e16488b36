// Sums sessions one at a time, in memory proportional to the result.
//
// Functions match by symbol, module and local file. The nth process of one program, and its nth
// thread of one name, are summed over the inputs. Each function keeps its spread between runs.
#pragma once

#include "data/formats/formats.h"

typedef struct TtMerger TtMerger;

TtMerger *tt_merger_new(void);
void tt_merger_free(TtMerger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtMerger, tt_merger_free)

// Fails with TT_ERROR_MIXED_UNITS, and changes nothing, if the figures cannot be added. Ticks of
// different known frequencies are converted to the highest.
gboolean tt_merger_add(TtMerger *merger, const TtSession *session, GError **error);

// The sum, or NULL if nothing was added. The merger is empty afterwards.
TtSession *tt_merger_take(TtMerger *merger);

// Reads and sums one or more files. `paths` ends with NULL, and `options` may be NULL. An empty
// file among others is left out, with a warning.
TtSession *tt_merge_files(const char *const *paths, const TtReadOptions *options, GError **error);

// Fails with TT_ERROR_MIXED_UNITS unless figures of the two have the same meaning, but for scale.
gboolean tt_merge_check_units(const TtInfo *a, const TtInfo *b, GError **error);
