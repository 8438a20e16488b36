// Names the kernel's functions on a sample's stack, where it lets them be seen.
#pragma once

#include "collector/host/sample/stacks/symbolizer.h"

typedef struct TtKernelFrames TtKernelFrames;

TtKernelFrames *tt_kernel_frames_new(TtSymbolizer *symbolizer);
void tt_kernel_frames_free(TtKernelFrames *kernel);

// Puts the state's frames in the kernel before those of `path`, which has the innermost first. The
// sample stands for about `time` nanoseconds.
void tt_kernel_frames_add(TtKernelFrames *kernel, const TtThreadState *state, gint64 time,
                          GArray *path);
