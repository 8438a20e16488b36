// Prints text that no name from a profile can disturb, and fits it to a terminal.
#pragma once

#include <glib.h>
#include <stdio.h>

// A copy in which control characters, line breaks, changes of writing direction and bytes that are
// not UTF-8 are spelled as \xNN.
char *tt_terminal_text(const char *text);

// How many cells of a terminal that copy takes.
guint tt_terminal_measure(const char *text);

// Of such a copy, the length of the first line that fits in `width`, broken at a space if possible.
gsize tt_terminal_break(const char *text, guint width);

typedef enum {
    TT_STYLE_PLAIN,
    TT_STYLE_STRONG,
    TT_STYLE_FAINT,
    TT_STYLE_COMMAND,
    TT_STYLE_WARNING,
    TT_STYLE_SLOWER,
    TT_STYLE_FASTER,
} TtStyle;

// Writes `length` bytes of such a copy.
void tt_terminal_write(FILE *out, TtStyle style, const char *text, gsize length);

// Prints `text` in that form, and ends the line. In a terminal, what does not fit goes on in lines
// that are indented as its first word is.
void tt_terminal_line(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
void tt_terminal_styled(FILE *out, TtStyle style, const char *format, ...) G_GNUC_PRINTF(3, 4);

// One line on standard error, after "ticktree: ".
void tt_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

// The terminal on standard output. All is 0 until tt_terminal_fit(), and where there is none.
typedef struct {
    guint width, height;
    gboolean colour;
} TtScreen;

const TtScreen *tt_terminal_screen(void);

typedef enum { TT_COLOUR_AUTO, TT_COLOUR_ALWAYS, TT_COLOUR_NEVER } TtColour;

// From now on text is laid out for a person, if standard output is a terminal or if `always`.
void tt_terminal_fit(TtColour colour, gboolean always);
