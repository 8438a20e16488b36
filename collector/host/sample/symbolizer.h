// Knows the code behind addresses: its module, its function and how to unwind from it.
#pragma once

#include "collector/host/options.h"
#include "collector/host/sample/event.h"
#include "data/builder.h"

// All modules and functions of a recording, shared by its processes.
typedef struct TtCode TtCode;

typedef struct TtCodeModule TtCodeModule;

// Functions that stand for no code in particular. They have these ids.
typedef enum {
    TT_BUCKET_KERNEL,
    TT_BUCKET_UNMAPPED,
    TT_BUCKET_CUT_STACK,   // Stands in for the callers that could not be found.
    TT_BUCKET_OTHER_PATHS, // Stands in for the callers of paths beyond the cap.
    TT_BUCKET_EXCLUDED,    // A stack of which the options exclude every frame.
} TtCodeBucket;

// One instruction. It lasts as long as the TtCode.
typedef struct {
    TtId function;
    TtCodeModule *module;
    guint64 address;    // In the module's file.
    GBytes *rule;       // For tt_unwinder_step().
    gboolean outermost; // Its function is where threads begin, whatever the rule says.
    gboolean excluded;
} TtPoint;

// The options must outlive it. Fails if their symbol file cannot be read.
TtCode *tt_code_new(const TtRecordOptions *options, GError **error);
void tt_code_free(TtCode *code);

// Opens the mapping's file now, while it still exists. `own` is for the program's own process.
TtCodeModule *tt_code_module(TtCode *code, GPid pid, const TtMapping *mapping, gboolean own);

gboolean tt_code_module_has_path(const TtCodeModule *module, const char *path);

// Whether its code comes from no ELF file, as with that of a just-in-time compiler.
gboolean tt_code_module_is_raw(const TtCodeModule *module);

gboolean tt_code_module_is_runtime(const TtCodeModule *module);

// Where a process has an instruction.
typedef struct {
    TtCodeModule *module;
    guint64 address, mapping_start;
    guint64 offset;   // In the module's file.
    const char *name; // What the process itself calls raw code, or NULL.
} TtCodePlace;

const TtPoint *tt_code_point(TtCode *code, const TtCodePlace *place,
                             const TtArchitecture *architecture);

// Finds or adds the function of a TtPoint or a TtCodeBucket.
TtId tt_code_add_function(TtCode *code, TtId function, TtBuilder *builder);

gboolean tt_code_line(const TtPoint *point, const char **file, guint32 *line);

// Adds the warnings about missing names and about features that sampling lacks.
void tt_code_warn(TtCode *code, TtBuilder *builder);
