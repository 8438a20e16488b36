// The modules and region names of a recording, by the ids that the runtime knows them by.
#pragma once

#include "collector/host/options.h"
#include "collector/host/patch/planner.h"
#include "collector/layout.h"
#include "data/builder.h"

typedef struct TtCatalog TtCatalog;

// `options` must outlive it. Plans are shared with `user`. A catalog serves one thread at a time.
TtCatalog *tt_catalog_new(const TtRecordOptions *options, uid_t user);
void tt_catalog_free(TtCatalog *catalog);

typedef struct {
    guint32 id; // TT_MODULE_UNKNOWN if its file cannot be read.
    const TtPlan *plan;
    int plan_segment; // A copy of the plan for the runtime; -1 if there is none.
} TtIntroduction;

// Opens and plans the module that is mapped at `address` in a process. The loader calls it `name`.
TtIntroduction tt_catalog_introduce(TtCatalog *catalog, GPid pid, guint64 address,
                                    const char *name);

void tt_catalog_plan_failed(TtCatalog *catalog, guint64 id, TtPlanResult result);

guint32 tt_catalog_name_region(TtCatalog *catalog, const char *name);

// The module of a place, or NULL.
TtElf *tt_catalog_elf(const TtCatalog *catalog, TtPlace place);

gboolean tt_catalog_is_excluded(const TtCatalog *catalog, TtPlace function);

TtId tt_catalog_add_function(TtCatalog *catalog, TtBuilder *builder, TtPlace function);

// Adds every module with how it was covered, the skipped functions, and the warnings about them.
void tt_catalog_describe(const TtCatalog *catalog, TtBuilder *builder);

// Whether some module's own functions are covered by patches rather than by hooks.
gboolean tt_catalog_has_patched_functions(const TtCatalog *catalog);

// Whether some module was left alone because its process may not be looked into.
gboolean tt_catalog_met_private(const TtCatalog *catalog);
