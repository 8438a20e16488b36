#include "app/cli/command.h"

#include "data/util/error.h"

#include <glib/gi18n.h>
#include <string.h>

gboolean tt_command_misuse(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(TT_ERROR, TT_ERROR_USAGE, format, arguments));
    va_end(arguments);
    return FALSE;
}

void tt_command_add_options(const TtInvocation *invocation, const GOptionEntry *entries) {
    g_option_context_add_main_entries(invocation->context, entries, GETTEXT_PACKAGE);
    for (; entries->long_name; entries++)
        g_array_append_vals(invocation->options, entries, 1);
}

// How many of the words after the option `word` are its values. "-ao" stands for "-a -o".
static guint count_values(const TtInvocation *invocation, const char *word) {
    guint count = 0;
    for (guint i = 0; i < invocation->options->len; i++) {
        const GOptionEntry *entry = &g_array_index(invocation->options, GOptionEntry, i);
        gboolean named = word[1] == '-' ? g_str_equal(word + 2, entry->long_name)
                                        : entry->short_name && strchr(word, entry->short_name);
        count += named && entry->arg != G_OPTION_ARG_NONE;
    }
    return count;
}

// GLib would take "-n5" for the options -n and -5. The values of options, and a program's own
// arguments, are left alone.
static GStrv detach_numbers(const TtInvocation *invocation) {
    gboolean strict = g_option_context_get_strict_posix(invocation->context);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    char **at = invocation->argv;
    g_strv_builder_add(words, *at++);
    for (guint values = 0; *at; at++) {
        const char *word = *at;
        if (values > 0) {
            values--;
        } else if (g_str_equal(word, "--") || (strict && word[0] != '-')) {
            break;
        } else if (word[0] == '-' && g_ascii_isalpha(word[1]) && g_ascii_isdigit(word[2])) {
            g_strv_builder_add(words, (char[]){'-', word[1], '\0'});
            word += 2;
        } else if (word[0] == '-') {
            values = count_values(invocation, word);
        }
        g_strv_builder_add(words, word);
    }
    g_strv_builder_addv(words, (const char **)at);
    return g_strv_builder_end(words);
}

GStrv tt_command_parse(const TtInvocation *invocation, const GOptionEntry *entries, guint least,
                       guint most, GError **error) {
    g_auto(GStrv) operands = NULL;
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    if (entries)
        tt_command_add_options(invocation, entries);
    g_option_context_add_main_entries(invocation->context, rest, GETTEXT_PACKAGE);

    g_auto(GStrv) words = detach_numbers(invocation);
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
