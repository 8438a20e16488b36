// Matches names against a pprof profile's drop_frames and keep_frames, which hide such frames as
// an allocator's own.
#pragma once

#include "data/model/builder.h"

typedef struct TtPprofPruner TtPprofPruner;

// NULL if `drop` is empty, or, with a warning in `builder`, if either is no regular expression.
TtPprofPruner *tt_pprof_pruner_new(const char *drop, const char *keep, TtBuilder *builder);
void tt_pprof_pruner_free(TtPprofPruner *pruner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtPprofPruner, tt_pprof_pruner_free)

// Whether `drop` matches the whole name and `keep` does not. As in pprof, the name may do without
// its parameters, and the demangled `symbol` stands in for one that is empty or the same.
gboolean tt_pprof_pruner_drops(const TtPprofPruner *pruner, const char *name, const char *symbol);
