// Takes lines apart without copying them.
#pragma once

#include "data/formats/io/input.h"

#include <string.h>

static inline gboolean tt_is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline gsize tt_text_length(TtText text) {
    return (gsize)(text.end - text.start);
}

static inline gboolean tt_text_is_empty(TtText text) {
    return text.start == text.end;
}

static inline gboolean tt_text_is(TtText text, const char *string) {
    return tt_text_length(text) == strlen(string) && !memcmp(text.start, string, strlen(string));
}

static inline char *tt_text_find(TtText text, char c) {
    return memchr(text.start, c, tt_text_length(text));
}

TtText tt_text_trim(TtText text);
TtText tt_text_trim_end(TtText text);

// Each of these removes what it names from `text`, if that is there.
static inline gboolean tt_text_take_prefix(TtText *text, const char *prefix) {
    gsize length = strlen(prefix);
    if (tt_text_length(*text) < length || memcmp(text->start, prefix, length) != 0)
        return FALSE;
    text->start += length;
    return TRUE;
}

gboolean tt_text_take_suffix(TtText *text, const char *suffix);
TtText tt_text_take_word(TtText *text);      // With the blanks before it.
TtText tt_text_take_last_word(TtText *text); // With the blanks after it.

// Whether all of `text` is a number that fits.
gboolean tt_text_unsigned(TtText text, guint base, guint64 *value);
gboolean tt_text_signed(TtText text, gint64 *value);

// For recognisers: takes a line off `head`, which must not be changed.
gboolean tt_text_take_line(TtText *head, TtText *line);

static inline TtText tt_text_of(const char *start, gsize size) {
    return (TtText){(char *)start, (char *)start + size};
}
