// Which module's code lies where in one process.
#pragma once

#include "collector/host/sample/stacks/symbolizer.h"

typedef struct TtAddressSpace TtAddressSpace;

// It starts as a copy of `parent`, unless that is NULL. `own` is as for tt_module_set_add().
TtAddressSpace *tt_address_space_new(TtModuleSet *modules, GPid pid, gboolean own,
                                     const TtAddressSpace *parent);
void tt_address_space_free(TtAddressSpace *space);

GPid tt_address_space_pid(const TtAddressSpace *space);

// Takes in TtMapping, in order of address. Those with code cover whatever was at their addresses.
void tt_address_space_map(TtAddressSpace *space, const GArray *mappings);

gboolean tt_address_space_holds(const TtAddressSpace *space, const TtCodeModule *module);

// FALSE if no code is known to be there. The place's module is loaded.
gboolean tt_address_space_locate(TtAddressSpace *space, guint64 address, TtCodePlace *place);

// A place for the point at `address`, which holds NULL until the caller sets it. It is cleared when
// the mappings change, and now and then besides.
const TtCodePoint **tt_address_space_cached_point(TtAddressSpace *space, guint64 address);

// What the process's perf map calls the code there, or NULL.
const char *tt_address_space_generated_name(TtAddressSpace *space, const TtCodePlace *place);

// The module that the process executed; NULL if that is unknown.
TtCodeModule *tt_address_space_program(TtAddressSpace *space);

// The module that gives others `symbol`, or NULL. `likely`, which may be NULL, is asked first.
TtCodeModule *tt_address_space_definer(TtAddressSpace *space, const char *symbol,
                                       TtCodeModule *likely);

// The symbol whose GOT slot is at `address`, or NULL. `importer` gets the module of the slot.
const char *tt_address_space_import_at(TtAddressSpace *space, guint64 address,
                                       TtCodeModule **importer);

// The symbol of the variable that holds `address`, and how far into it that is; or NULL.
const char *tt_address_space_variable_at(TtAddressSpace *space, guint64 address, guint64 *offset);

// As tt_stubs_look_through().
guint64 tt_address_space_look_through(const TtAddressSpace *space, guint64 address);
