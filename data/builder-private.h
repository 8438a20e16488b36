// What the builder's two files share.
#pragma once

#include "data/builder.h"

// Adds all figures of `more` to the edge between its two functions.
TtId tt_builder_sum_edge(TtBuilder *builder, const TtEdge *more);

// Sums the nodes' tree times, and indexes their children.
void tt_builder_complete_nodes(TtSession *session);
