// The files that hold a recording's code, shared by its processes, and the user's symbols for them.
//
// A file is opened when it is mapped, since it may be gone soon, but read only once it is needed.
#pragma once

#include "collector/host/options.h"
#include "collector/host/process/mappings.h"

typedef struct TtModuleSet TtModuleSet;

typedef enum {
    TT_ROLE_ORDINARY,
    TT_ROLE_C_LIBRARY,
    TT_ROLE_LOADER,
    TT_ROLE_VDSO,
    TT_ROLE_RUNTIME, // Ticktree's own.
} TtModuleRole;

typedef struct {
    char *path;
    TtModuleRole role;
    // The C library's debug information is often installed, and takes longer to unpack than many
    // programs run. So it gives only names, unless the user includes the module.
    gboolean skips_lines;
    gboolean sampled; // The profile names some of its code.

    // Set by tt_module_set_load(), or at once if there is no file.
    gboolean loaded;
    TtElf *elf;         // NULL for raw code, as of a just-in-time compiler.
    TtElf *names;       // Borrowed: `elf`, or the user's symbol file in its place.
    gboolean has_hooks; // The compiler's, which count inlined functions too.

    // Private.
    int descriptor;
    guint64 inode;
    gint64 modified;
    gboolean own, listed, unreadable;
} TtCodeModule;

// The options must outlive it. Fails if their symbol file cannot be read.
TtModuleSet *tt_module_set_new(const TtRecordOptions *options, GError **error);
void tt_module_set_free(TtModuleSet *set);

// `own` is for the process that was launched or attached to.
TtCodeModule *tt_module_set_add(TtModuleSet *set, GPid pid, const TtMapping *mapping, gboolean own);

// Returns the module's `elf`.
TtElf *tt_module_set_load(TtModuleSet *set, TtCodeModule *module);

// Spares a module that is not loaded yet the work, by giving it a file that is open already.
void tt_module_set_adopt(TtModuleSet *set, TtCodeModule *module, TtElf *elf);

// What the user's list calls the code at `address` in the module's file, or in memory if `module`
// is NULL. A symbol without a size counts if it starts at most `reach` bytes earlier.
const char *tt_module_set_find_listed(TtModuleSet *set, const TtCodeModule *module, guint64 address,
                                      guint64 reach);

// Adds the warnings about missing names.
void tt_module_set_warn(TtModuleSet *set, TtBuilder *builder);

// Whether code that was sampled calls for regions or pauses through the C API.
gboolean tt_module_set_uses_api(TtModuleSet *set);
