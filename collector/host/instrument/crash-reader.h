// Unwinds the notes that crashed processes have left, and names the place of each crash.
#pragma once

#include "collector/host/options.h"
#include "collector/host/sample/sampler-types.h"
#include "collector/protocol/layout.h"
#include "data/model/builder.h"

typedef struct TtCrashReader TtCrashReader;

// `options` must outlive it, and so must what `host` refers to.
TtCrashReader *tt_crash_reader_new(const TtRecordOptions *options, TtSamplerHost host);
void tt_crash_reader_free(TtCrashReader *reader);

// Takes the notes that are ready. Do so before their processes' records are cleared away.
void tt_crash_reader_collect(TtCrashReader *reader, TtHeader *header);

// Fills in `crash` of the builder's processes.
void tt_crash_reader_build(const TtCrashReader *reader, TtBuilder *builder);
