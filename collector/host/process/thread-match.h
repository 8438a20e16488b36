// Finds the threads that one instrument of a recording saw among those that another did.
#pragma once

#include "data/model/builder.h"

// The builder's id for each of `other`'s threads, to free with g_free(). One that it lacks, as when
// it was too brief for the sampler to see, gets a new row.
TtId *tt_threads_match(TtBuilder *builder, const TtSession *other);
