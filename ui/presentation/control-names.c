#include "ui/presentation/control-names.h"

#include <glib/gi18n.h>
#include <string.h>

// Of two that begin alike, the longer comes first.
static const struct {
    const char *option, *control, *choice;
} controls[] = {
    {"--method auto", N_("Method"), N_("Automatic")},
    {"--method hooks", N_("Method"), N_("Compiler Hooks")},
    {"--method sample", N_("Method"), N_("Sampling Only")},
    {"--include-module", N_("Also These Modules"), NULL},
    {"--exclude-module", N_("Leave Out These Modules"), NULL},
    {"--include", N_("Only These Functions"), NULL},
    {"--exclude", N_("Leave Out These Functions"), NULL},
    {"--time-every-call", N_("Time Every Call"), NULL},
    {"--time", N_("Time These Functions"), NULL},
    {"--memory", N_("Record Allocations"), NULL},
    {"--max-paths", N_("Most Call Paths"), NULL},
    {"--rate", N_("Samples per Second"), NULL},
    {"--repeat", N_("Runs"), NULL},
    {"--clock", N_("Clock"), NULL},
    {"--symbols PROGRAM", N_("Choose Its Program…"), NULL},
    {"--symbols", N_("Locate Debug File…"), NULL},
    {"--ticks-per-second", N_("Tick Frequency…"), NULL},
};

// Returns how much of `text` it stands for.
static gsize append_control(GString *out, const char *text) {
    for (gsize i = 0; i < G_N_ELEMENTS(controls); i++) {
        gsize length = strlen(controls[i].option);
        if (strncmp(text, controls[i].option, length) != 0 || text[length] == '-' ||
            g_ascii_isalnum(text[length]))
            continue;
        g_autofree char *title = g_strjoin(": ", _(controls[i].control),
                                           controls[i].choice ? _(controls[i].choice) : NULL, NULL);
        // Translators: the title of a control, within a sentence.
        g_string_append_printf(out, C_("control", "“%s”"), title);
        return length;
    }
    return 0;
}

char *tt_control_names_replace(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    gboolean quoted = FALSE;
    for (const char *at = valid; *at;) {
        // German closes a quotation with the mark that opens one in English.
        gunichar character = g_utf8_get_char(at);
        quoted ^= character > 0x7f && g_utf8_strchr("“”„«»", -1, character) != NULL;
        gsize length = quoted || *at != '-' ? 0 : append_control(out, at);
        if (length == 0)
            g_string_append_unichar(out, character);
        at = length ? at + length : g_utf8_next_char(at);
    }
    return g_string_free(out, FALSE);
}
