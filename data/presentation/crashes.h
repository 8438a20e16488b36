// Says in words where a recorded program crashed.
#pragma once

#include "data/model/session.h"

// The first process that crashed, which is the program itself if that did; or TT_NO_ID.
TtId tt_crash_find(const TtSession *session);

// "The program crashed in parse (main.c:12): Segmentation fault.", translated, in valid UTF-8 and
// not markup. NULL unless the process `id` crashed.
char *tt_crash_text(const TtSession *session, TtId id);
