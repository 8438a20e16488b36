// Finds the function that a compiler split a piece of code off.
#pragma once

#include "data/symbols/elf.h"

// `piece` itself if it is a function of its own, or if its owner is unknown. `names` is `elf`, or
// the symbol file that `piece` is from.
const TtElfFunction *tt_fragment_owner(TtElf *elf, TtElf *names, const TtElfFunction *piece);
