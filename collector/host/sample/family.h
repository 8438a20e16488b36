// Finds a program's new threads and descendants without tracing it.
#pragma once

#include "collector/host/task.h"

typedef struct TtFamily TtFamily;

// Returns whether the process is followed already.
typedef gboolean (*TtFamilyKnows)(GPid pid, gpointer data);

// Called for each thread of the family that is found, possibly more than once.
typedef void (*TtFamilyFound)(GPid tid, const TtTaskReport *report, gpointer data);

// If `launched` is not 0, it is a child that has yet to execute the program. Its descendants are
// then recognised even after their parents have ended.
TtFamily *tt_family_new(GPid launched, TtFamilyKnows knows, TtFamilyFound found, gpointer data);
void tt_family_free(TtFamily *family);

// Looks at the ids that the system has handed out lately; at all of those again if `thorough`.
void tt_family_scan(TtFamily *family, gboolean thorough);
