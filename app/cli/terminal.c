#include "app/cli/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, LEAST_WIDTH = 20, LARGEST_SIZE = 10000 };

// A process has one standard output, which every part of a report prints to.
static TtScreen screen;

static gboolean is_harmless(gunichar character) {
    if (!g_unichar_validate(character))
        return FALSE;
    gboolean moves_text = (character >= 0x2028 && character <= 0x202E) ||
                          (character >= 0x2066 && character <= 0x2069);
    return !g_unichar_iscntrl(character) && !moves_text;
}

static guint cells_of(gunichar character) {
    return (guint)(!g_unichar_iszerowidth(character) + g_unichar_iswide(character));
}

// Returns how many cells of a terminal the text takes. `out` may be NULL.
static guint append_text(GString *out, const char *text) {
    guint width = 0;
    while (g_ascii_isprint(text[width]))
        width++;
    if (out)
        g_string_append_len(out, text, width);
    for (text += width; *text;) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (is_harmless(character)) {
            const char *next = g_utf8_next_char(text);
            if (out)
                g_string_append_len(out, text, next - text);
            width += cells_of(character);
            text = next;
        } else {
            if (out)
                g_string_append_printf(out, "\\x%02x", (guchar)*text);
            width += 4;
            text++;
        }
    }
    return width;
}

char *tt_terminal_text(const char *text) {
    GString *out = g_string_new(NULL);
    append_text(out, text);
    return g_string_free(out, FALSE);
}

guint tt_terminal_measure(const char *text) {
    return append_text(NULL, text);
}

gsize tt_terminal_break(const char *text, guint width) {
    const char *at = text, *space = NULL;
    for (guint used = 0; *at; at = g_utf8_next_char(at)) {
        if (*at == ' ' && at > text && at[-1] != ' ')
            space = at;
        used += cells_of(g_utf8_get_char(at));
        if (used > width && at > text)
            return (gsize)((space ? space : at) - text);
    }
    return (gsize)(at - text);
}

void tt_terminal_write(FILE *out, TtStyle style, const char *text, gsize length) {
    static const char *const codes[] = {
        [TT_STYLE_STRONG] = "1",   [TT_STYLE_FAINT] = "2",   [TT_STYLE_COMMAND] = "36",
        [TT_STYLE_WARNING] = "33", [TT_STYLE_SLOWER] = "31", [TT_STYLE_FASTER] = "32",
    };
    if (screen.colour && style != TT_STYLE_PLAIN && length)
        fprintf(out, "\033[%sm%.*s\033[m", codes[style], (int)length, text);
    else
        fwrite_unlocked(text, 1, length, out);
}

G_GNUC_PRINTF(3, 0)
static void print_wrapped(FILE *out, TtStyle style, const char *format, va_list arguments) {
    g_autofree char *raw = g_strdup_vprintf(format, arguments), *text = tt_terminal_text(raw);
    guint hanging = g_str_has_prefix(text, "• ") ? 2 : MIN(strspn(text, " "), LEAST_WIDTH / 2);
    guint indent = 0;
    const char *at = text;
    do {
        gsize length = screen.width ? tt_terminal_break(at, screen.width - indent) : strlen(at);
        fprintf(out, "%*s", (int)indent, "");
        tt_terminal_write(out, style, at, length);
        putc('\n', out);
        at += length + strspn(at + length, " ");
        indent = hanging;
    } while (*at);
}

void tt_terminal_line(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_wrapped(out, TT_STYLE_PLAIN, format, arguments);
    va_end(arguments);
}

void tt_terminal_styled(FILE *out, TtStyle style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_wrapped(out, style, format, arguments);
    va_end(arguments);
}

void tt_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments), *line = tt_terminal_text(text);
    va_end(arguments);
    fprintf(stderr, "ticktree: %s\n", line);
}

const TtScreen *tt_terminal_screen(void) {
    return &screen;
}

static guint size_from(const char *variable, guint measured) {
    const char *text = g_getenv(variable);
    guint64 size;
    return text && g_ascii_string_to_unsigned(text, 10, 1, LARGEST_SIZE, &size, NULL) ? (guint)size
                                                                                      : measured;
}

void tt_terminal_fit(TtColour colour, gboolean always) {
    struct winsize size = {0};
    gboolean is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
    const char *kind = g_getenv("TERM"), *refusal = g_getenv("NO_COLOR");
    screen.colour = colour == TT_COLOUR_AUTO ? is_terminal && kind && !g_str_equal(kind, "dumb") &&
                                                   !(refusal && *refusal)
                                             : colour == TT_COLOUR_ALWAYS;
    if (!is_terminal && !always)
        return;
    screen.width = MAX(size_from("COLUMNS", size.ws_col ? size.ws_col : USUAL_WIDTH), LEAST_WIDTH);
    screen.height = size_from("LINES", size.ws_row);
}
