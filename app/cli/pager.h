// The options and the pager of a command that prints text for people, which follow git's.
#pragma once

#include "app/cli/command.h"
#include "app/cli/terminal.h"

typedef struct {
    char *colour_name;
    gboolean no_pager;
    FILE *pipe; // To the pager, while it runs.
} TtPager;

// Adds --color and --no-pager.
void tt_pager_add_options(TtPager *pager, const TtInvocation *invocation);

// Checks the options, and calls tt_terminal_fit().
gboolean tt_pager_fit(const TtPager *pager, gboolean always, GError **error);

// Where to print: standard output, or a pager if that is a terminal.
FILE *tt_pager_open(TtPager *pager);

// Waits until the user leaves the pager.
void tt_pager_clear(TtPager *pager);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtPager, tt_pager_clear)
