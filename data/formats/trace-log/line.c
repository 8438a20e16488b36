#include "data/formats/trace-log/line.h"

static gboolean parse_count(TtText word, TtLogLine *line) {
    guint64 bits;
    // A runtime that merged a wrapped count prints it again as a huge unsigned one.
    if (tt_text_unsigned(word, 10, &bits))
        line->calls = (gint64)bits;
    else if (!tt_text_signed(word, &line->calls))
        return FALSE;
    line->wrapped = line->calls < 0;
    if (line->wrapped && line->calls >= G_MININT32)
        line->calls += (gint64)1 << 32;
    return line->calls >= 0;
}

// Reads from the right, since an overwritten name may hold anything, tabs included.
static gboolean parse_record(TtText text, TtLogLine *line) {
    if (!tt_text_signed(tt_text_take_last_word(&text), &line->func) ||
        !tt_text_signed(tt_text_take_last_word(&text), &line->tree) ||
        !parse_count(tt_text_take_last_word(&text), line) || tt_text_is_empty(text))
        return FALSE;
    line->name = tt_text_take_suffix(&text, "\t") ? text : tt_text_trim(text);
    line->kind = TT_LOG_RECORD;
    return TRUE;
}

static gboolean parse_edge(TtText text, TtLogLine *line) {
    if (!tt_is_blank(*text.start) || !parse_count(tt_text_take_word(&text), line) ||
        tt_text_is_empty(text))
        return FALSE;
    line->name = tt_text_take_prefix(&text, "\t") ? tt_text_trim_end(text) : tt_text_trim(text);
    line->kind = TT_LOG_EDGE;
    return TRUE;
}

// Overwritten names often begin like this line, so all of it must match.
static gboolean parse_timer(TtText text, TtLogLine *line) {
    if (!tt_text_is(text, TT_LOG_TIMER_UNKNOWN) &&
        !(tt_text_take_prefix(&text, TT_LOG_TIMER_BEFORE) &&
          tt_text_take_suffix(&text, TT_LOG_TIMER_AFTER) &&
          tt_text_unsigned(text, 10, &line->frequency)))
        return FALSE;
    line->kind = TT_LOG_TIMER;
    return TRUE;
}

static gboolean has_words(TtText text, const char *const *words) {
    for (; *words; words++)
        if (!tt_text_is(tt_text_take_word(&text), *words))
            return FALSE;
    return tt_text_is_empty(text);
}

static gboolean is_heading(TtText text) {
    return has_words(text, (const char *[]){"Num", "Tree", "Func", "Per", NULL}) ||
           has_words(text, (const char *[]){"Calls", "Time", "Time", "Call", NULL});
}

static gboolean has_three_tabs(TtText text) {
    for (int tabs = 0; tabs < 3; tabs++) {
        char *tab = tt_text_find(text, '\t');
        if (!tab)
            return FALSE;
        text.start = tab + 1;
    }
    return TRUE;
}

TtLogLine tt_log_line_parse(TtText text) {
    TtLogLine line = {.kind = TT_LOG_OTHER};
    TtText trimmed = tt_text_trim(text);
    if (tt_text_is_empty(trimmed))
        line.kind = TT_LOG_BLANK;
    else if (tt_text_is(trimmed, TT_LOG_RULE))
        line.kind = TT_LOG_BLOCK;
    // The record of an empty name starts with a tab and a number, just as an edge does.
    else if (!(has_three_tabs(text) && parse_record(text, &line)) && !parse_edge(text, &line) &&
             !parse_record(text, &line) && !parse_timer(trimmed, &line) && is_heading(trimmed))
        line.kind = TT_LOG_HEADING;
    return line;
}
