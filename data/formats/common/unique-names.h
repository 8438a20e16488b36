// Gives each function a name of its own, for formats that know a function by its name alone.
#pragma once

#include "data/formats/io/format.h"

// An inlined function's label ends with this, as in the output of perf.
#define TT_INLINED_SUFFIX " (inlined)"

typedef enum { TT_LABEL_SYMBOLS, TT_LABEL_NAMES } TtLabelSource;

typedef struct {
    const char **of; // For each function.
    GStringChunk *strings;
} TtUniqueNames;

// Bytes in `reserved`, and spaces at either end, become "_". Functions that would share a label
// get "@" and their file or module, and then "#" and a number. Both are noted in `options`.
TtUniqueNames *tt_unique_names_new(const TtSession *session, TtLabelSource source,
                                   const char *reserved, const TtWriteOptions *options);
void tt_unique_names_free(TtUniqueNames *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtUniqueNames, tt_unique_names_free)

// "worker (1234)".
char *tt_label_thread(const TtSession *session, TtId thread);
