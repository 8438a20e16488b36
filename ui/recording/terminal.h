// The terminal of a launched program.
//
// VTE would read a pseudo-terminal only while the main loop has nothing else to do, and the program
// would block meanwhile. So it gets none, and is fed from pty.h.
//
// The signal "output" tells that the program has written something; VTE's "commit" is its input.
#pragma once

#include <vte/vte.h>

#define TT_TYPE_TERMINAL (tt_terminal_get_type())
G_DECLARE_FINAL_TYPE(TtTerminal, tt_terminal, TT, TERMINAL, VteTerminal)

// Returns the device for the program, which lasts as long as the widget; or NULL.
const char *tt_terminal_open(TtTerminal *self, GError **error);
