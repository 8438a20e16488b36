// What a profile says first of its heap: the top allocator, the peak and the leaks.
#pragma once

#include "data/analysis/findings/finding.h"

// Appends TtFinding, the one about the session's event first; none unless allocations were
// recorded.
void tt_heap_findings_add(const TtSession *session, GArray *findings);
