// Records a program that runs by itself and loads the runtime through libticktree.
#pragma once

#include "collector/host/recording.h"
#include "collector/library/protocol.h"

// Fills in the greeting's segment and runtime.
TtRecording *tt_standalone_begin(GPid pid, TtGreeting *greeting, GError **error);

// The functions and edges of `now`, less those of an `earlier` snapshot of the same recording.
TtSession *tt_standalone_remainder(const TtSession *now, const TtSession *earlier);

// Whether more than one process is being recorded, as after a fork.
gboolean tt_standalone_has_several(TtRecording *recording);
