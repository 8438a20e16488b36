// Knows the code behind addresses: its function, its source line and how to unwind from it.
//
// What it returns lasts as long as the symbolizer.
#pragma once

#include "collector/host/sample/stacks/module-set.h"
#include "collector/host/unwind/thread-state.h"

typedef struct TtSymbolizer TtSymbolizer;

// Functions that stand for no code in particular.
typedef enum {
    TT_BUCKET_KERNEL,
    TT_BUCKET_UNMAPPED,
    TT_BUCKET_PLT,         // The linker's stubs between two functions of one module.
    TT_BUCKET_CUT_STACK,   // Stands in for the callers that could not be found.
    TT_BUCKET_OTHER_PATHS, // Stands in for the callers of paths beyond the cap.
    TT_BUCKET_EXCLUDED,    // A stack of which the options exclude every frame.
    TT_BUCKET_UNSAMPLED,   // Time that a thread's clocks show, and no sample stands for.
} TtCodeBucket;

typedef enum {
    TT_CODE_BUCKET = 1 << 0,    // Code of no known function.
    TT_CODE_IMPORT = 1 << 1,    // Known by the name that another module calls it by.
    TT_CODE_INDIRECT = 1 << 2,  // An import that the loader binds to one of several functions.
    TT_CODE_OUTERMOST = 1 << 3, // Threads begin here, whatever the unwind rules say.
    TT_CODE_EXCLUDED = 1 << 4,  // By the options.
} TtCodeFlags;

typedef struct {
    TtId id; // They count from 0.
    const char *symbol;
    TtCodeModule *module;      // NULL for a TtCodeBucket, and for an import that nothing defines.
    const TtElfFunction *code; // NULL if its extent is unknown.
    guint32 flags;             // TtCodeFlags.
} TtCodeFunction;

typedef struct TtCodePoint TtCodePoint;

// A function on a stack, and the place in it that leads to the next; that may be NULL.
typedef struct {
    const TtCodeFunction *function;
    const TtCodePoint *point;
} TtStackFrame;

// One instruction; in raw code, all those of a function.
struct TtCodePoint {
    guint64 address; // In the module's file.
    const TtCodeFunction *function;
    // Where hooks count inlined functions: the frames that it stands for, innermost first.
    GArray *inlined;
    const char *file; // Only for the call of an inlined function.
    guint32 line;

    // Private.
    GBytes *rule;
    gboolean has_rule;
};

// Where a process has an instruction.
typedef struct {
    TtCodeModule *module;
    gboolean in_file;     // Whether an ELF file describes it,
    guint64 file_address; // at this address.
    guint64 address, mapping_start;
    const char *name; // What the process itself calls raw code, or NULL.
} TtCodePlace;

// Both must outlive it.
TtSymbolizer *tt_symbolizer_new(TtModuleSet *modules, const TtRecordOptions *options);
void tt_symbolizer_free(TtSymbolizer *symbolizer);

const TtCodeFunction *tt_symbolizer_bucket(const TtSymbolizer *symbolizer, TtCodeBucket bucket);

const TtCodeFunction *tt_symbolizer_kernel_function(TtSymbolizer *symbolizer, const char *symbol);

const TtCodePoint *tt_symbolizer_point(TtSymbolizer *symbolizer, const TtCodePlace *place);

// For tt_unwinder_step(); NULL if there is none.
GBytes *tt_symbolizer_rule(TtSymbolizer *symbolizer, const TtCodePoint *point,
                           const TtArchitecture *architecture);

// What `definer`, which is loaded or NULL, gives to those who ask for `symbol`. That is the
// definer's own function if it bears this name, or if `own_name` is set.
const TtCodeFunction *tt_symbolizer_import(TtSymbolizer *symbolizer, TtCodeModule *definer,
                                           const char *symbol, gboolean own_name);

// Finds or adds the function's row, as the counters would.
TtId tt_code_function_add(const TtCodeFunction *function, TtBuilder *builder);

gboolean tt_code_point_line(const TtCodePoint *point, const char **file, guint32 *line);

// Finds or adds the frame's location, in the builder's `function`.
TtId tt_stack_frame_add_location(const TtStackFrame *frame, TtId function, TtBuilder *builder);
