// Tells whether a module wants the GS segment for itself, as Wine and some sandboxes do.
#pragma once

#include "data/symbols/elf.h"

// It errs on the side of TRUE.
gboolean tt_module_uses_gs(TtElf *module);
