// The options with which commands read, merge and filter profiles.
#pragma once

#include "app/cli/command.h"
#include "data/analysis/filter/filter.h"

typedef struct {
    char *symbols, *event;
    double ticks_per_second;
    GStrv patterns[TT_FILTER_BY_MODULE + 1];
    char *group;
    gboolean inlined, not_inlined, only_own;
    // Set by a command that compares builds: rows stay those of the binary unless the user asks for
    // others, and `symbols` need not be of each build.
    gboolean compares;
    char *from, *to;
} TtInputOptions;

void tt_input_options_clear(TtInputOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtInputOptions, tt_input_options_clear)

// Both bind `options`, which start zeroed, to the command line.
void tt_input_options_add(TtInputOptions *options, const TtInvocation *invocation);
void tt_input_options_add_filter(TtInputOptions *options, const TtInvocation *invocation);

// Reads the files, sums them, filters the sum and selects its event, as tt_event_choose() does.
TtSession *tt_input_options_load(const TtInputOptions *options, char **paths, gboolean ranks,
                                 GError **error);

// Its two halves. The first also gives the sum any names and lines that have turned up since.
TtSession *tt_input_options_read(const TtInputOptions *options, char **paths, GError **error);
TtSession *tt_input_options_narrow(const TtInputOptions *options, const TtSession *whole,
                                   gboolean ranks, GError **error);

// Prints the session's warnings on standard error, for output that has no place for them.
void tt_input_say_warnings(const TtSession *session);
