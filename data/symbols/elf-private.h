// What the files behind TtElf share.
#pragma once

#include "data/symbols/elf-contents.h"
#include "data/util/hash.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/stat.h>

// One open ELF file: the module itself, or its separate debug file.
typedef struct {
    Elf *handle;
    char *copy; // Its whole content; NULL if it is read on demand from `descriptor`.
    int descriptor;
    struct stat status;
} TtElfFile;

typedef struct TtElfLines TtElfLines;

// Tables are made on first use, under `lock`, and never change afterwards.
struct TtElf {
    TtElfInfo info;
    GRecMutex lock; // libelf and libdw are not thread-safe.
    TtElfFile file, debug_file;
    TtElfFile common_file; // The DWARF that dwz moved out of the debug file, if it was given.
    TtElfFile mini_debug_file;
    gboolean debug_file_sought, mini_debug_file_sought;
    GStringChunk *strings;
    GHashTable *paths;   // The source files among `strings`.
    GHashTable *exports; // The addresses of the names that it defines for other modules.
    GHashTable *imports; // The names that it asks them for.
    GPtrArray *needed;
    GArray *segments; // GElf_Phdr, the loadable ones.
    GArray *sections, *section_names, *relocations, *frames, *labels, *functions, *variables;
    Dwarf_CFI *unwind;
    TtElfLines *lines;
    char *key; // Only if it is shared.
};

#define TT_ELF_LOCK(elf)                                                                           \
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&(elf)->lock)

// `name` is what errors call the file.
gboolean tt_elf_file_open(TtElfFile *file, const char *path, const char *name, GError **error);
gboolean tt_elf_file_take(TtElfFile *file, char *image, gsize size, const char *name,
                          GError **error);
void tt_elf_file_close(TtElfFile *file);

// The handle, or NULL if the file is not open or was overwritten while it was read on demand.
Elf *tt_elf_file_handle(TtElfFile *file);

// The first section of that type, or of that name; NULL if there is none or `handle` is NULL.
Elf_Scn *tt_elf_find_section(Elf *handle, guint32 type, GElf_Shdr *header);
Elf_Scn *tt_elf_find_named_section(Elf *handle, const char *name, GElf_Shdr *header);

// In hexadecimal; NULL if there is none.
char *tt_elf_read_build_id(Elf *handle);
char *tt_elf_format_build_id(const void *bytes, gssize size);

// Where a package would put the debug file of that build; NULL if it is no build id.
char *tt_elf_installed_debug_file(const char *build_id);

// The file that .gnu_debugdata holds, with the symbols that were stripped; or NULL. Call it with
// the lock held.
Elf *tt_elf_mini_debug_handle(TtElf *elf);

// The names of the functions that the linker folded into this one, as one text; NULL if it is
// alone.
char *tt_elf_folded_names(TtElf *elf, const TtElfFunction *function);

// The separate debug file, or NULL. Call it with the lock held.
Elf *tt_elf_debug_handle(TtElf *elf);

// Returns the table at `*table`, which `fill` makes on first use.
gconstpointer tt_elf_table(TtElf *elf, GArray **table, gsize row_size,
                           void (*fill)(TtElf *elf, GArray *rows), guint *count);

// For sorted rows that begin with a guint64 address and size: the one that holds `address`, or
// NULL.
gconstpointer tt_row_holding(gconstpointer rows, guint count, gsize row_size, guint64 address);

void tt_elf_add_nameless(TtElf *elf, GArray *functions, guint64 address, guint64 size,
                         guint32 flags);

// Adds the functions that only the code itself shows, to sorted ones that all have a size.
void tt_elf_search_code(TtElf *elf, GArray *functions);

// Appends a TtElfFunction for each PLT entry.
void tt_elf_list_plt(TtElf *elf, GArray *functions);

// NULL if there is no DWARF. Call it with the lock held.
Dwarf *tt_elf_dwarf(TtElf *elf);

// Where the function that begins at `address` is declared.
gboolean tt_elf_declaration(TtElf *elf, guint64 address, const char **file, guint32 *line);
void tt_elf_lines_free(TtElfLines *lines);
