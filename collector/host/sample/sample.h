// Records a program by sampling its threads' stacks, with no code of Ticktree's inside it.
#pragma once

#include "collector/host/recording.h"

// As tt_recording_launch() and tt_recording_attach(). `note` says why sampling stands in for
// another method, and becomes a warning; it is NULL if sampling was asked for.
TtRecording *tt_sample_launch(const TtCommand *command, const TtRecordOptions *options,
                              const char *note, GError **error);
TtRecording *tt_sample_attach(GPid pid, const TtRecordOptions *options, const char *note,
                              GError **error);
