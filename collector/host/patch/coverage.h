// Decides which of a process's modules are measured, and by what means.
//
// System libraries are left out, unless the file or one of its folders is named like the program:
// /usr/lib/python3.11/ belongs to python3, and libtcl8.6.so to tclsh. The runtimes of C, C++, D,
// Fortran, OpenMP and Rust are left out wherever they are. Of a sanitizer that is linked in, only
// the functions that the program calls are covered, unless the program is stripped.
#pragma once

#include "collector/host/options.h"
#include "data/symbols/elf.h"

typedef enum {
    TT_COVERAGE_WANTED,
    TT_COVERAGE_SYSTEM,   // A system library, which the user did not ask for.
    TT_COVERAGE_EXCLUDED, // The user left it out.
    TT_COVERAGE_NEVER,    // The loader, the vDSO, a sanitizer or Ticktree itself.
} TtCoverage;

// Whether it was built with -finstrument-functions, and whether with -pg.
gboolean tt_module_has_hooks(TtElf *module);
gboolean tt_module_calls_mcount(TtElf *module);

// Whether LeakSanitizer is linked into it, alone or as a part of AddressSanitizer.
gboolean tt_module_has_leak_checker(TtElf *module);

// Whether a pattern matches the module's path, its file name or its soname.
gboolean tt_module_matches(const char *const *patterns, const TtElfInfo *info);

TtCoverage tt_module_coverage(TtElf *module, TtElf *program, const TtRecordOptions *options);

#define TT_GS_OBSTACLE                                                                             \
    N_("It uses the GS segment, through which Ticktree would reach its counters.")

// NULL if the module's functions can be patched; otherwise the cause, as an untranslated sentence.
const char *tt_patch_obstacle(TtElf *module);
