// Copies a session that is still being built, so that a snapshot can finish one and keep the other.
#pragma once

#include "data/model/builder.h"

// It copies the tables that an aggregator fills. Rows keep their ids.
TtBuilder *tt_draft_copy(TtBuilder *original);
