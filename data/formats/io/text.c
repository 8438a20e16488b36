#include "data/formats/io/text.h"

TtText tt_text_trim_end(TtText text) {
    while (text.end > text.start && tt_is_blank(text.end[-1]))
        text.end--;
    return text;
}

TtText tt_text_trim(TtText text) {
    while (text.start < text.end && tt_is_blank(*text.start))
        text.start++;
    return tt_text_trim_end(text);
}

gboolean tt_text_take_suffix(TtText *text, const char *suffix) {
    gsize length = strlen(suffix);
    if (tt_text_length(*text) < length || memcmp(text->end - length, suffix, length) != 0)
        return FALSE;
    text->end -= length;
    return TRUE;
}

TtText tt_text_take_word(TtText *text) {
    while (text->start < text->end && tt_is_blank(*text->start))
        text->start++;
    TtText word = {text->start, text->start};
    while (word.end < text->end && !tt_is_blank(*word.end))
        word.end++;
    text->start = word.end;
    return word;
}

TtText tt_text_take_last_word(TtText *text) {
    *text = tt_text_trim_end(*text);
    TtText word = {text->end, text->end};
    while (word.start > text->start && !tt_is_blank(word.start[-1]))
        word.start--;
    text->end = word.start;
    return word;
}

gboolean tt_text_unsigned(TtText text, guint base, guint64 *value) {
    *value = 0;
    for (const char *at = text.start; at < text.end; at++) {
        guint digit = g_ascii_isdigit(*at) ? (guint)(*at - '0') : (guint)g_ascii_xdigit_value(*at);
        if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return FALSE;
    }
    return !tt_text_is_empty(text);
}

gboolean tt_text_signed(TtText text, gint64 *value) {
    gboolean negative = tt_text_take_prefix(&text, "-");
    guint64 size;
    if (!tt_text_unsigned(text, 10, &size) || size > G_MAXINT64)
        return FALSE;
    *value = negative ? -(gint64)size : (gint64)size;
    return TRUE;
}

gboolean tt_text_take_line(TtText *head, TtText *line) {
    if (tt_text_is_empty(*head))
        return FALSE;
    char *newline = tt_text_find(*head, '\n');
    *line = (TtText){head->start, newline ? newline : head->end};
    head->start = newline ? newline + 1 : head->end;
    while (tt_text_take_suffix(line, "\r"))
        continue;
    return TRUE;
}
