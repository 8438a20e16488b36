// How the host instructs the library that diverts a D program's own trace.log.
#pragma once

#define TT_DLANG_LIBRARY "libticktree-dlang.so"

// Its value is TT_DLANG_BOUNDS hexadecimal numbers and a path, with spaces between. The numbers are
// the start and end, in the program's file, of each function that opens the profiler's files, or
// all 0. The log goes to the path; without one, or without the variable, it is discarded.
#define TT_DLANG_VARIABLE "TICKTREE_D_LOG"

enum { TT_DLANG_BOUNDS = 4 };
