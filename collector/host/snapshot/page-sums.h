// Sums the calls in pages of slots over the processes that share a row, as a build's compilers do.
#pragma once

#include "collector/host/snapshot/call-counts.h"

typedef struct TtPageSums TtPageSums;

// `registry` must outlive it.
TtPageSums *tt_page_sums_new(const TtModuleRegistry *registry);
void tt_page_sums_free(TtPageSums *sums);

void tt_page_sums_add(TtPageSums *sums, TtId thread, const TtPageCopy *page);
void tt_page_sums_add_all(TtPageSums *sums, const TtPageSums *more);

// Appends a TtCallCount for each site that has calls, and empties the sums.
void tt_page_sums_drain(TtPageSums *sums, GArray *counts);
