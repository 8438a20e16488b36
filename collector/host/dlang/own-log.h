// Launches a D program whose own profiler will run, and keeps that away from any trace.log.
#pragma once

#include "collector/host/recording.h"
#include "data/symbols/elf.h"

// Whether this launch is one for tt_dlang_launch().
gboolean tt_dlang_needs_care(TtElf *program, const TtRecordOptions *options);

// The profile is the program's own log, unless the options ask for sampling.
TtRecording *tt_dlang_launch(const TtCommand *command, TtElf *program,
                             const TtRecordOptions *options, GError **error);
