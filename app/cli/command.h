// The subcommands of `ticktree`, and what they share: parsing options and speaking to the user.
#pragma once

#include "app/cli/terminal.h"

enum {
    TT_EXIT_REGRESSION = 1,
    TT_EXIT_ERROR = 2,
    // Those of `record`, as with env(1).
    TT_EXIT_RECORD_FAILED = 125,
    TT_EXIT_NOT_EXECUTABLE = 126,
    TT_EXIT_NOT_FOUND = 127,
};

typedef struct {
    const char *name;
    GOptionContext *context; // It has the usage line and the summary.
    GArray *options;         // GOptionEntry: those added so far.
    char **argv;             // From the command's name on.
} TtInvocation;

// Returns the exit status. The caller prints `error`.
typedef int TtCommandMain(const TtInvocation *invocation, GError **error);

TtCommandMain tt_command_annotate, tt_command_attach, tt_command_clocks, tt_command_control,
    tt_command_diff, tt_command_export, tt_command_merge, tt_command_record, tt_command_report,
    tt_command_standalone;

// Adds options, which end with G_OPTION_ENTRY_NULL, in the order that --help is to list them.
void tt_command_add_options(const TtInvocation *invocation, const GOptionEntry *entries);

// Parses `entries` and any options added earlier. Returns the operands, of which there must be
// `least` to `most`, or NULL. Declare text options as file names, so that they keep their bytes.
GStrv tt_command_parse(const TtInvocation *invocation, const GOptionEntry *entries, guint least,
                       guint most, GError **error);

// Sets a usage error, and returns FALSE.
gboolean tt_command_misuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The index of `value` among `choices`, which end with NULL; 0 if it is NULL. Otherwise -1, with an
// error that names `option` and the choices.
int tt_command_choose(const char *option, const char *value, const char *const *choices,
                      GError **error);

// Fails unless the value of `option` is above 0.
gboolean tt_command_positive(const char *option, double value, GError **error);

// A process id from the command line, or 0 with an error.
GPid tt_command_pid(const char *text, GError **error);
