// Tells beforehand which method a program will get and what would improve it.
#pragma once

#include "collector/host/options.h"
#include "data/symbols/elf.h"

typedef struct {
    TtMethod method; // Never TT_METHOD_AUTO.
    char *summary;   // A sentence on what will be measured, and how.
    char *advice;    // A sentence on the compiler flag that would improve it, or NULL.
    char *fallback;  // Why `auto` has to sample, or NULL.
} TtInspection;

// Reads the program's file, so it belongs on a worker. Fails as the launch would.
TtInspection *tt_inspect_program(const TtCommand *command, const TtRecordOptions *options,
                                 GError **error);
void tt_inspection_free(TtInspection *inspection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtInspection, tt_inspection_free)

// The ELF file that executing `path` runs: itself, or a script's interpreter. NULL if unreadable.
TtElf *tt_inspect_open(const char *path);

// NULL if the runtime can be loaded into this program; otherwise the cause and the remedy.
const char *tt_inspect_obstacle(TtElf *program);

// Whether the program cannot load the runtime as a library, and so gets the freestanding one.
gboolean tt_inspect_needs_freestanding(TtElf *program);

// As tt_inspect_obstacle(), for what keeps the freestanding runtime from counting a program.
const char *tt_inspect_freestanding_obstacle(TtElf *program, const TtRecordOptions *options);

// Whether it is a D program that cannot be patched, so that its own log has to serve as its
// profile.
gboolean tt_inspect_takes_own_log(TtElf *program, TtMethod method);

// As tt_inspect_obstacle(), for what keeps this user from measuring a running process by any
// method.
const char *tt_inspect_process_obstacle(GPid tid);
