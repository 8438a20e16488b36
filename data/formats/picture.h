// What the exports that people look at share: safe text, and figures that ignore the locale.
#pragma once

#include "data/session.h"

#include <locale.h>

// `text` as valid UTF-8 that XML can hold, without control characters, cut to `max_characters`.
char *tt_picture_text(const char *text, glong max_characters);

// "1.23 ms (4.5%)".
char *tt_picture_time(const TtSession *session, gint64 time, gint64 total);

// While one of these lives, the thread formats and translates as in the C locale, so that the same
// profile gives the same file on every machine.
typedef struct {
    locale_t plain, previous;
} TtPlainLocale;

TtPlainLocale tt_plain_locale_enter(void);
void tt_plain_locale_leave(TtPlainLocale *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtPlainLocale, tt_plain_locale_leave)
