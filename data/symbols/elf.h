// An executable or a shared library: facts about it, its functions and their source lines.
//
// Addresses are the file's own, before any load bias. Everything returned belongs to the TtElf.
// All functions may be called from any thread. The file may be deleted or replaced once it is
// open, and nothing here uses the network.
#pragma once

#include "data/model/builder.h"

typedef struct TtElf TtElf;

typedef struct {
    const char *path;
    const char *build_id;      // In hexadecimal; NULL if it has none.
    const char *interpreter;   // NULL if it has none.
    const char *soname;        // NULL if it has none.
    const char *const *needed; // Ends with NULL.
    guint64 device, inode, size;
    gint64 modified, modified_nanoseconds; // Seconds since 1970, and the rest.
    guint64 entry;
    guint64 start, end;   // The span of its loadable segments.
    guint64 unwind_index; // The address of its .eh_frame_hdr, or 0.
    guint bits;           // 32 or 64.
    guint machine;        // EM_X86_64 and so on, from <elf.h>.
    gboolean big_endian;
    gboolean position_independent;
    gboolean is_static; // A program that runs without the dynamic loader.
    gboolean setuid;    // Or setgid, or with file capabilities: the loader ignores LD_PRELOAD.
    gboolean go;
} TtElfInfo;

typedef enum {
    TT_ELF_NAMELESS = 1 << 0, // Known from .eh_frame or its code; its symbol is "module+0xaddress".
    TT_ELF_FRAGMENT = 1 << 1, // A ".cold" piece of another function: jumped to, never called.
    TT_ELF_RESOLVER = 1 << 2, // Chooses the implementation of an indirect function.
    TT_ELF_PLT = 1 << 3,      // A linker's stub; its symbol is "name@plt".
    TT_ELF_UNSIZED = 1 << 4,  // The file gives no size, so it is taken to reach the next function.
    TT_ELF_EXPORTED = 1 << 5, // Other modules can call it by name.
    TT_ELF_UNTYPED = 1 << 6,  // A mere label in assembly, which may not be a function at all.
    TT_ELF_NAMESAKE = 1 << 7, // Static, and another static function has the same symbol.
    TT_ELF_PART = 1 << 8,     // A ".part" piece: the rest of a function whose start may be inlined.
    TT_ELF_HAS_PARTS = 1 << 9,
} TtElfFunctionFlags;

typedef struct {
    guint64 address;
    guint32 size;
    guint32 flags;          // TtElfFunctionFlags.
    const char *symbol;     // The most public of its aliases; never NULL.
    const char *local_file; // For a static function, its file as the symbol table has it.
    guint64 owner;          // For a named fragment or a part: its function's address; or 0.
} TtElfFunction;

// Fails with TT_ERROR_UNKNOWN_FORMAT if the file is not ELF, as with a script.
TtElf *tt_elf_open(const char *path, GError **error);

// Reads `source`, such as /proc/PID/exe, but goes by `path`, also to find separate debug files.
TtElf *tt_elf_open_as(const char *source, const char *path, GError **error);

// The same, but all who open an unchanged file get one TtElf, so that it is read and indexed once.
// NULL on failure.
TtElf *tt_elf_open_shared(const char *source, const char *path);

// Those that are open so far are not given out again, as their debug files may have changed.
void tt_elf_share_anew(void);

// For an image that is no file, such as the vDSO. The bytes are copied.
TtElf *tt_elf_new_from_memory(const void *image, gsize size, const char *path, GError **error);

TtElf *tt_elf_ref(TtElf *elf);
void tt_elf_unref(TtElf *elf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtElf, tt_elf_unref)

const TtElfInfo *tt_elf_info(TtElf *elf);

// A text that changes with the file and with its separate debug file, even where the build id
// stays.
char *tt_elf_identity(TtElf *elf);

// Whether there is DWARF, in the file itself or in a separate debug file.
gboolean tt_elf_has_debug_info(TtElf *elf);

// Whether that DWARF is compressed with zstd, and this system's libelf cannot unpack it.
gboolean tt_elf_lacks_zstd(TtElf *elf);

// Whether the dynamic symbol table asks another module for `symbol`.
gboolean tt_elf_imports(TtElf *elf, const char *symbol);

// Whether any symbol table defines `symbol`, as code or data. `address` may be NULL.
gboolean tt_elf_defines(TtElf *elf, const char *symbol, guint64 *address);

// Whether other modules can bind to `symbol` in this one.
gboolean tt_elf_exports(TtElf *elf, const char *symbol);

// The imported symbol behind a PLT entry or a GOT slot, or NULL.
const char *tt_elf_import_at(TtElf *elf, guint64 address);

// The address at which the byte at `offset` in the file is loaded; FALSE if it is not loaded.
gboolean tt_elf_address_of_offset(TtElf *elf, guint64 offset, guint64 *address);

// All functions in order of address, from the symbol tables, a separate debug file and .eh_frame.
const TtElfFunction *tt_elf_functions(TtElf *elf, guint *count);

// The function that holds `address`, or NULL.
const TtElfFunction *tt_elf_function_at(TtElf *elf, guint64 address);

// The symbol of the variable that holds `address`, and how far into it that is; or NULL.
const char *tt_elf_variable_at(TtElf *elf, guint64 address, guint64 *offset);

// The source of the instruction at `address`. For a call site, pass the return address minus 1.
gboolean tt_elf_line_at(TtElf *elf, guint64 address, const char **file, guint32 *line);

// How many inlined functions enclose `address`; -1 if there is no debug information for it.
int tt_elf_inlined_depth(TtElf *elf, guint64 address);

// Where the innermost inlined function around `address` is called from.
gboolean tt_elf_inlined_from(TtElf *elf, guint64 address, const char **file, guint32 *line);

// A call that the compiler replaced with the body of its function.
typedef struct TtElfInlinedCall {
    const struct TtElfInlinedCall *outer; // The inlined call that it lies within, or NULL.
    const char *symbol;
    const char *file, *call_file; // Of the definition, and of the call; NULL if unknown.
    guint32 line, call_line;
    gboolean in_itself;   // As under recursion, or in a piece that was split off the function.
    gconstpointer origin; // Private.
} TtElfInlinedCall;

// Where an instruction came from.
typedef struct {
    const char *file; // NULL if unknown.
    guint32 line;
    const TtElfInlinedCall *inlined; // The innermost, or NULL.
} TtElfSource;

const TtElfSource *tt_elf_source_at(TtElf *elf, guint64 address);

// Where the unit that holds `address` has the function of `call` on its own; or 0.
guint64 tt_elf_inlined_copy(TtElf *elf, guint64 address, const TtElfInlinedCall *call);

// Finds or adds the location, with what its source files hold. `with_inlining` is FALSE where
// inlined functions are functions of the session already.
TtId tt_elf_add_location(TtElf *elf, TtBuilder *builder, TtId function, guint64 address,
                         gboolean with_inlining);

// Does the slow part of that ahead of time.
void tt_elf_prepare_location(TtElf *elf, guint64 address);

// Finds or adds the module, with its build id and time.
TtId tt_elf_add_module(TtElf *elf, TtBuilder *builder);

// Finds or adds the function that holds `address`, with its module, file, line, address and size.
// A piece gives the function that it belongs to. An address in no known function gives one named
// "module+0xaddress".
TtId tt_elf_add_function(TtElf *elf, TtBuilder *builder, guint64 address);
