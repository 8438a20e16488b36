#include "app/commands.h"

#include "app/terminal.h"
#include "data/error.h"

#include <glib/gi18n.h>

gboolean tt_command_misuse(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(TT_ERROR, TT_ERROR_USAGE, format, arguments));
    va_end(arguments);
    return FALSE;
}

GStrv tt_command_parse(const TtInvocation *invocation, const GOptionEntry *entries, guint least,
                       guint most, GError **error) {
    g_auto(GStrv) operands = NULL;
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    if (entries)
        g_option_context_add_main_entries(invocation->context, entries, GETTEXT_PACKAGE);
    g_option_context_add_main_entries(invocation->context, rest, GETTEXT_PACKAGE);

    g_auto(GStrv) words = g_strdupv(invocation->argv);
    g_autoptr(GError) problem = NULL;
    gboolean parsed = g_option_context_parse_strv(invocation->context, &words, &problem);
    guint count = operands ? g_strv_length(operands) : 0;
    if (!parsed)
        tt_command_misuse(error, _("%s. See “ticktree %s --help”."), problem->message,
                          invocation->name);
    else if (count < least)
        tt_command_misuse(error, _("An argument is missing. See “ticktree %s --help”."),
                          invocation->name);
    else if (count > most)
        tt_command_misuse(error, _("“%s” is one argument too many. See “ticktree %s --help”."),
                          operands[most], invocation->name);
    else
        return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
    return NULL;
}

int tt_command_choose(const char *option, const char *value, const char *const *choices,
                      GError **error) {
    for (int i = 0; choices[i]; i++)
        if (!value || g_str_equal(value, choices[i]))
            return i;
    g_autofree char *all = g_strjoinv(", ", (GStrv)choices);
    tt_command_misuse(error, _("%s does not take “%s”. Choose from: %s."), option, value, all);
    return -1;
}

gboolean tt_command_positive(const char *option, double value, GError **error) {
    return value > 0 || tt_command_misuse(error, _("%s takes a number above 0."), option);
}

GPid tt_command_pid(const char *text, GError **error) {
    guint64 pid = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT32, &pid, NULL))
        tt_command_misuse(error, _("“%s” is not a process id."), text);
    return (GPid)pid;
}

void tt_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = tt_terminal_text(text);
    fprintf(stderr, "ticktree: %s\n", line);
}
