// Knows which module lies at which address. process/modules.c keeps it up to date.
#pragma once

#include "collector/protocol/plan.h"
#include "collector/runtime/base/state.h"

typedef struct {
    uintptr_t start, end; // Both 0 if the host could not read its file.
    uintptr_t bias;
    uintptr_t dynamic;      // Its dynamic section; 0 in a free entry.
    uintptr_t unwind_index; // Its .eh_frame_hdr, or 0.
    uint64_t name_hash;
    uint32_t id;
    bool present;
    bool asked; // Whether it throws.
    bool has_patched_functions;
    TtArea *area;
} TtLoadedModule;

// Counts the modules that were unloaded, after which their addresses may be another's.
extern uint32_t tt_modules_removals __attribute__((visibility("hidden")));

// These take no lock, and are safe in a hook.
const TtLoadedModule *tt_modules_at(uintptr_t address);
bool tt_modules_hold(uintptr_t address);
TtPlace tt_modules_place(uintptr_t address);

// Whether the module at this address has had a plan applied.
bool tt_modules_is_patched(uintptr_t address);

// Whether calls of the functions around a place are counted by patches.
bool tt_modules_has_patched_functions(TtPlace place);

// The same as tt_modules_place(), but `may_update` lets it look for a module that it has not heard
// of.
TtPlace tt_modules_function_place(uintptr_t address, bool may_update);

// Whether exceptions go through libunwind.so.8, which is not LLVM's library of that name.
bool tt_modules_throw_through_libunwind(void);
void tt_modules_note_libunwind(void);

// The rest is for one thread at a time.

// Empties the table.
void tt_modules_clear(void);

// What to call to look for new modules; NULL if each is added before its code can run.
void tt_modules_set_finder(void (*update)(void));

// The entries, free ones included.
TtLoadedModule *tt_modules_list(size_t *count);

// Returns its entry, or NULL if the table is full.
TtLoadedModule *tt_modules_add(const TtLoadedModule *module);
void tt_modules_remove(TtLoadedModule *module);
