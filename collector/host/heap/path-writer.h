// Writes the call paths of allocations into a session, each once.
#pragma once

#include "collector/host/heap/call-paths.h"
#include "data/model/builder.h"

typedef struct TtHeapPathWriter TtHeapPathWriter;

// It knows only the steps that `paths` has by now.
TtHeapPathWriter *tt_heap_path_writer_new(const TtHeapPaths *paths, TtBuilder *builder);
void tt_heap_path_writer_free(TtHeapPathWriter *writer);

// The heap frame at the end of the path.
TtId tt_heap_path_writer_add(TtHeapPathWriter *writer, const TtHeapStep *step);
