// Starts the program to profile, with the signals and descriptors that it would have alone.
#pragma once

#include "collector/host/backend.h"

// Called in the parent while the child waits just before exec. FALSE abandons the launch.
typedef gboolean (*TtSpawnReady)(TtRecording *recording, GError **error);

// The absolute path that `command` would execute, searching its own PATH from its own folder.
char *tt_spawn_resolve(const TtCommand *command, GError **error);

// Forks, sets the recording's `pid` and `title`, calls `ready` unless it is NULL, and executes the
// command.
gboolean tt_spawn(TtRecording *recording, const TtCommand *command, TtSpawnReady ready,
                  GError **error);
