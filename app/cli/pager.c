#include "app/cli/pager.h"

#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

void tt_pager_add_options(TtPager *pager, const TtInvocation *invocation) {
    const GOptionEntry entries[] = {
        {"color", 0, 0, G_OPTION_ARG_FILENAME, &pager->colour_name,
         N_("When to use colour: auto, always or never"), N_("WHEN")},
        {"no-pager", 0, 0, G_OPTION_ARG_NONE, &pager->no_pager,
         N_("Print to the terminal without a pager"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    tt_command_add_options(invocation, entries);
}

gboolean tt_pager_fit(const TtPager *pager, gboolean always, GError **error) {
    int colour = tt_command_choose("--color", pager->colour_name,
                                   (const char *[]){"auto", "always", "never", NULL}, error);
    if (colour >= 0)
        tt_terminal_fit((TtColour)colour, always);
    return colour >= 0;
}

// NULL if there is none, or if it would lose the output by failing to start.
static const char *choose_command(void) {
    const char *command = g_getenv("TICKTREE_PAGER"), *kind = g_getenv("TERM");
    command = command ? command : g_getenv("PAGER");
    command = command ? command : "less";
    g_auto(GStrv) words = NULL;
    if (!kind || g_str_equal(kind, "dumb") || !g_shell_parse_argv(command, NULL, &words, NULL))
        return NULL;
    g_autofree char *program = g_find_program_in_path(words[0]);
    return program || strpbrk(words[0], "=$~") ? command : NULL;
}

FILE *tt_pager_open(TtPager *pager) {
    // A job in the background cannot read the keys that a pager waits for.
    gboolean is_watched = tcgetpgrp(STDOUT_FILENO) == getpgrp();
    const char *command = is_watched && !pager->no_pager ? choose_command() : NULL;
    if (!command)
        return stdout;
    // Quit if one screen holds it all, pass colours on, and leave the text on the screen.
    g_setenv("LESS", "FRX", FALSE);
    g_setenv("LESSCHARSET", "utf-8", FALSE);
    // NOLINTNEXTLINE(cert-env33-c): the user's pager is a shell command.
    pager->pipe = popen(command, "we");
    if (!pager->pipe)
        return stdout;
    // The pager has the terminal, and Ctrl-C, until it ends. Ending early is no error.
    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    return pager->pipe;
}

void tt_pager_clear(TtPager *pager) {
    g_free(pager->colour_name);
    if (pager->pipe)
        pclose(pager->pipe);
}
