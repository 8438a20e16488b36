// Finds the files of a recorded module again: its code and its debug information.
//
// A file counts only if it is of the build that was recorded.
#pragma once

#include "data/symbols/debuginfod.h"
#include "data/symbols/elf.h"

typedef struct {
    const char *symbols;        // A program or a debug file that the user named, or NULL.
    const TtDownload *download; // NULL to download nothing.
} TtModuleSearch;

// Whether the file is of the module's build: by its build id, or else by its time.
gboolean tt_module_files_match(const TtModule *module, TtElf *elf);

// A file with the module's machine code, or NULL with an error that says why there is none.
TtElf *tt_module_files_open_code(const TtModule *module, const TtModuleSearch *search,
                                 GError **error);

// A file with its debug information or, if the user named it, with just its symbols. NULL if there
// is none; an error is set only if a download failed.
TtElf *tt_module_files_open_debug(const TtModule *module, const TtModuleSearch *search,
                                  GError **error);
