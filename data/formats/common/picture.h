// What the exports that people look at share: safe text, and figures.
#pragma once

#include "data/model/session.h"

// `text` as valid UTF-8 that XML can hold, without control characters, cut to `max_characters`.
char *tt_picture_text(const char *text, glong max_characters);

// "1.23 ms (4.5%)".
char *tt_picture_time(const TtSession *session, gint64 time, gint64 total);
