// Makes call sites anew from a draft's frames and counts by instruction.
#pragma once

#include "data/model/builder.h"

// Adds the sites of `old`, whose function ids are the draft's, but makes those of the callers that
// are set in `relocated` anew. The draft's edges must stand.
void tt_builder_locate_sites(TtBuilder *builder, const GArray *old, const guint8 *relocated);
