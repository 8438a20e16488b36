// Gives a recorded profile the names and lines of debug information that was found later.
#pragma once

#include "data/symbols/module-files.h"

// The modules that had no debug information and have a notable share of the time, the hottest
// first, as TtId.
GArray *tt_naming_wanted(const TtSession *session);

// A new session with the same function ids, in which `module` is as `debug` describes it.
TtSession *tt_naming_apply(const TtSession *session, TtId module, TtElf *debug);

// Applies what can be found for the wanted modules, and the file in `search` to whichever module it
// is of. Fails only if that file is of none. `problems`, which may be NULL, gains a message for
// each download that failed.
TtSession *tt_naming_complete(const TtSession *session, const TtModuleSearch *search,
                              GPtrArray *problems, GError **error);

// A recording leaves out the lines of the C library, which are slow to read. This gives them to the
// function's module, if it has none and they can be found. The result has the same ids.
TtSession *tt_naming_add_lines(const TtSession *session, TtId function,
                               const TtModuleSearch *search);
