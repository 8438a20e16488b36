// The `ticktree` command: runs a subcommand, or hands over to the window's program.

#include "app/cli/command.h"
#include "app/cli/terminal.h"
#include "config.h"
#include "data/util/error.h"
#include "data/util/i18n.h"
#include "data/util/install-paths.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

typedef struct {
    const char *name;
    const char *operands, *summary; // To be translated.
    TtCommandMain *run;
    gboolean hidden;
} Command;

static const Command commands[] = {
    {"record", N_("[--] PROGRAM [ARG…]"), N_("Run a program and save its profile"),
     .run = tt_command_record},
    {"attach", N_("PID"), N_("Profile a running program, then leave it running"),
     .run = tt_command_attach},
    {"control", N_("pause|resume|reset|snapshot PID"),
     N_("Steer a running “ticktree record” or “ticktree attach”"), .run = tt_command_control},
    {"report", N_("FILE…"), N_("Print a profile as text, CSV or JSON"), .run = tt_command_report},
    {"annotate", N_("FUNCTION FILE…"), N_("Print the time of a function’s lines and instructions"),
     .run = tt_command_annotate},
    {"export", N_("FILE…"), N_("Write a profile for a linker or another tool"),
     .run = tt_command_export},
    {"merge", N_("-o FILE FILE…"), N_("Sum several profiles into one"), .run = tt_command_merge},
    {"diff", N_("OLD NEW"), N_("Compare two profiles, and tell real changes from noise"),
     .run = tt_command_diff},
    {"clocks", "", N_("List the clocks, with their resolution and cost"), .run = tt_command_clocks},
    {"standalone", N_("PID"), N_("Record a program for libticktree, which runs this itself"),
     .run = tt_command_standalone, .hidden = TRUE},
};

static void print_help(void) {
    printf("%s\n\n", _("Usage:\n"
                       "  ticktree [FILE…]              Open the window\n"
                       "  ticktree COMMAND [OPTION…]    Run a command\n"
                       "  ticktree --help | --version"));
    printf("%s\n", _("Commands:"));
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        if (!commands[i].hidden)
            printf("  %-9s %s\n", commands[i].name, _(commands[i].summary));
    printf("\n%s\n", _("“ticktree COMMAND --help” lists a command’s options."));
}

static int run_command(const Command *command, char **argv, GError **error) {
    g_autofree char *name = g_strconcat("ticktree ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context =
        g_option_context_new(*command->operands ? _(command->operands) : NULL);
    g_option_context_set_summary(context, _(command->summary));
    g_autoptr(GArray) options = g_array_new(FALSE, FALSE, sizeof(GOptionEntry));
    return command->run(&(TtInvocation){command->name, context, options, argv}, error);
}

static int open_window(char **argv, GError **error) {
    const char *first = argv[1];
    if (first && first[0] != '-' && !g_uri_peek_scheme(first) && access(first, F_OK) != 0) {
        tt_command_misuse(error, _("“%s” is neither a command nor a file. See “ticktree --help”."),
                          first);
        return TT_EXIT_ERROR;
    }
    g_autofree char *window =
        tt_install_paths_find("ui/ticktree-window", TT_BINDIR "/ticktree-window", NULL);
    if (!window) {
        g_set_error(error, TT_ERROR, TT_ERROR_NOT_FOUND,
                    _("This Ticktree has no window: “ticktree-window” is not installed beside it. "
                      "Install that, or read profiles with “ticktree report FILE”."));
        return TT_EXIT_ERROR;
    }
    argv[0] = window;
    execv(window, argv);
    g_set_error(error, TT_ERROR, TT_ERROR_NOT_EXECUTABLE, _("Cannot run “%s”: %s"), window,
                g_strerror(errno));
    return TT_EXIT_ERROR;
}

static int dispatch(char **argv, GError **error) {
    const char *word = argv[1] ? argv[1] : "";
    gboolean help = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, word);
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(word, commands[i].name))
            return run_command(&commands[i], argv + 1, error);
        if (help && g_strcmp0(argv[2], commands[i].name) == 0)
            return run_command(&commands[i], (char *[]){argv[2], "--help", NULL}, error);
    }
    if (help)
        print_help();
    else if (g_str_equal(word, "--version"))
        puts("ticktree " TT_VERSION);
    else
        return open_window(argv, error);
    return 0;
}

// A file opened later must not become a standard stream that was closed. The stand-in fails every
// use as the closed stream would, and a launched program does not inherit it.
static void reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/dev/null", O_PATH | O_CLOEXEC);
}

// GLib would turn all but ASCII into question marks in the C locale.
static void print_utf8(const char *text) {
    fputs(text, stdout);
}

int main(int argc, char **argv) {
    reserve_standard_streams();
    tt_i18n_init();
    g_set_print_handler(print_utf8);
    g_log_writer_default_set_use_stderr(TRUE); // Standard output is the program's, or a report.
    g_autoptr(GError) error = NULL;
    int status = dispatch(argv, &error);
    if (error) {
        tt_say("%s", error->message);
    } else if (fflush(stdout) != 0 || ferror(stdout)) {
        tt_say(_("Cannot write to standard output: %s"), g_strerror(errno));
        return TT_EXIT_ERROR;
    }
    return status;
}
