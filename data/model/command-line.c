#include "data/model/command-line.h"

char *tt_process_command(char *const *argv) {
    g_autofree char *program = strpbrk(argv[0], " '") ? g_shell_quote(argv[0]) : g_strdup(argv[0]);
    g_autoptr(GString) command = g_string_new(program);
    while (*++argv) {
        gboolean plain = **argv && **argv != '#' && !strpbrk(*argv, " \t\n'\"\\");
        g_autofree char *word = plain ? g_strdup(*argv) : g_shell_quote(*argv);
        g_string_append_printf(command, " %s", word);
    }
    return g_utf8_make_valid(command->str, -1);
}

char *tt_process_first_word(const char *command) {
    if (!command)
        return NULL;
    const char *end = command;
    // g_shell_quote() writes a quote within the word as '\''.
    while (*end == '\'' && strchr(end + 1, '\'')) {
        end = strchr(end + 1, '\'') + 1;
        end += g_str_has_prefix(end, "\\'") ? 2 : 0;
    }
    return g_strndup(command, (gsize)(end - command) + strcspn(end, " "));
}

char *tt_process_program(const char *command) {
    g_autofree char *word = tt_process_first_word(command);
    char *bare = word && word[0] == '\'' ? g_shell_unquote(word, NULL) : NULL;
    return bare ? bare : g_steal_pointer(&word);
}

char *tt_process_public_title(const TtInfo *info) {
    return info->public_title ? g_strdup(info->public_title) : tt_process_first_word(info->title);
}
