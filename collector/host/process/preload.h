// Decides what LD_PRELOAD must hold for the runtime to load into a program.
#pragma once

#include "data/symbols/elf.h"

typedef struct {
    char *path;     // One that LD_PRELOAD can hold.
    int descriptor; // Keeps `path` valid; -1 if it needs none.
} TtPreloadFile;

typedef struct {
    TtPreloadFile runtime;
    TtPreloadFile dlang; // It keeps a D program from merging into a trace.log.
} TtPreload;

// The runtime's own path, in the build folder or installed.
char *tt_preload_find_runtime(GError **error);

gboolean tt_preload_init(TtPreload *preload, GError **error);
void tt_preload_clear(TtPreload *preload);

// The libraries to add to LD_PRELOAD, the runtime last. `program` may be NULL.
char *tt_preload_libraries(const TtPreload *preload, TtElf *program);

// `environment` followed by the two variables that the runtime takes out again.
GStrv tt_preload_environment(GStrv environment, const char *libraries, int segment);
