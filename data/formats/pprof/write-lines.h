// Writes the samples of a pprof profile by instruction, with their lines and inlined frames.
#pragma once

#include "data/formats/common/stacks.h"
#include "data/formats/pprof/writer.h"

// A sample with the figures and the thread of `stack`. `locations` has guint64, from the leaf on.
void tt_pprof_put_stack(TtPprofWriter *writer, GArray *locations, const TtStack *stack,
                        gboolean with_calls);

// Each function must have a location under its id plus 1, and the id after those stays free.
// Returns the time that was written for each node, to free with g_free(); or NULL if none was.
gint64 *tt_pprof_put_line_samples(TtPprofWriter *writer, gboolean with_calls);
