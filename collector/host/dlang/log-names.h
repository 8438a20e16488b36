// Gives the files of a static D program's profiler other names, in the program's memory.
//
// Nothing can be preloaded into such a program, and its profiler would merge into any trace.log in
// its folder. So the two strings are overwritten between exec and its first instruction.
#pragma once

#include "collector/host/backend.h"
#include "data/symbols/elf.h"

// Starts the command, which runs `program`. Returns the path of a new private file that its log
// will go to, for the caller to remove; or NULL.
char *tt_dlang_spawn_renamed(TtRecording *recording, const TtCommand *command, TtElf *program,
                             GError **error);
