// A scope in which the thread formats and translates as in the C locale, so that the same profile
// gives the same output on every machine.
#pragma once

#include <glib.h>
#include <locale.h>

typedef struct {
    locale_t plain, previous;
} TtPlainLocale;

// It lasts to the end of the block, and does nothing unless `wanted`.
#define TT_PLAIN_LOCALE(wanted)                                                                    \
    G_GNUC_UNUSED g_auto(TtPlainLocale) locale = tt_plain_locale_enter(wanted)

static inline TtPlainLocale tt_plain_locale_enter(gboolean wanted) {
    locale_t plain = wanted ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    return (TtPlainLocale){plain, uselocale(plain)};
}

static inline void tt_plain_locale_leave(TtPlainLocale *scope) {
    uselocale(scope->previous);
    g_clear_pointer(&scope->plain, freelocale);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtPlainLocale, tt_plain_locale_leave)
