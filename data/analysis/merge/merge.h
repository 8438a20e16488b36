// Sums sessions one at a time, in memory proportional to the result.
//
// Functions match by symbol, module and local file. The nth process of one program, and its nth
// thread of one name, are summed over the inputs. Each function keeps its spread between runs.
#pragma once

#include "data/model/builder.h"

typedef struct TtMerger TtMerger;

TtMerger *tt_merger_new(void);
void tt_merger_free(TtMerger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtMerger, tt_merger_free)

// Fails with TT_ERROR_MIXED_UNITS, and changes nothing, if the figures cannot be added. Ticks of
// different known frequencies are converted to the highest.
gboolean tt_merger_add(TtMerger *merger, const TtSession *session, GError **error);

// The sum so far, for adding warnings to it; NULL if nothing was added.
TtBuilder *tt_merger_builder(TtMerger *merger);

// The sum, or NULL if nothing was added. The merger is empty afterwards.
TtSession *tt_merger_take(TtMerger *merger);

// Fails with TT_ERROR_MIXED_UNITS unless figures of the two have the same meaning, but for scale.
gboolean tt_merge_check_units(const TtInfo *a, const TtInfo *b, GError **error);
