// A copy on disk of an unsaved recording, for when the window ends without a chance to ask.
//
// That is a signal, a crash or the loss of the display. A later window finds what was left.
#pragma once

#include "data/model/session.h"

typedef struct TtAutosave TtAutosave;

// `title` names the file.
TtAutosave *tt_autosave_new(const char *title);

// Writes `session` on a worker. While `more_follows`, it is written only now and then.
void tt_autosave_keep(TtAutosave *autosave, const TtSession *session, gboolean more_follows);

// Deletes the copy.
void tt_autosave_discard(TtAutosave *autosave);

// Moves the copies of windows that have ended to a folder of their own, and returns the new paths.
GStrv tt_autosave_recover(void);
