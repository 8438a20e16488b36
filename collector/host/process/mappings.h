// What is mapped where in another process.
#pragma once

#include "data/symbols/elf.h"

typedef struct {
    guint64 start, end, offset, inode;
    gboolean executable;
    char *path; // A file's, a name such as "[vdso]", or "". A deleted file keeps its former path.
} TtMapping;

// An empty array of TtMapping, which frees their paths.
GArray *tt_mappings_new(void);

// Appends a copy of `mapping`, whose path is as the kernel writes it.
void tt_mappings_add(GArray *mappings, const TtMapping *mapping);

// The mappings in order of address; none if they cannot be read. `task` is any live thread.
GArray *tt_mappings_read(GPid task);

// The same from the text of /proc/PID/maps, which it changes; or none from NULL.
GArray *tt_mappings_parse(char *text);

// Searches mappings that are in order of address. NULL if none holds `address`.
const TtMapping *tt_mappings_find(const GArray *mappings, guint64 address);

// A name that leads to the very file that is mapped, though it be deleted or under another root;
// or NULL. `loaded_as` is what the process called it, or NULL.
char *tt_mapping_find_file(GPid pid, const TtMapping *mapping, const char *loaded_as);

// For the mapping "[vdso]". NULL if it is that of a 32-bit process.
TtElf *tt_mapping_open_vdso(const TtMapping *mapping);

// Whether `path` now leads to another file than `elf` was read from, or to a rewritten one.
gboolean tt_mapping_has_changed(TtElf *elf, const char *path);
void tt_mapping_warn_if_changed(TtElf *elf, const char *path, TtBuilder *builder);
