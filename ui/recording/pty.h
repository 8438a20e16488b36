// A pseudo-terminal that a thread of its own keeps empty, so that a program never waits for the
// window.
//
// Output waits in a backlog until the main loop takes it. If the program gets too far ahead, the
// oldest part is dropped.
#pragma once

#include <glib.h>

typedef struct TtPty TtPty;

// Called on the main loop. `skipped` says that output before this was dropped.
typedef void (*TtPtyOutput)(gpointer data, const char *bytes, gsize size, gboolean skipped);

// No more than `most_lines` come in one call of `output`.
TtPty *tt_pty_new(guint most_lines, TtPtyOutput output, gpointer data, GError **error);

// Hangs up, which sends SIGHUP to a program that still has the terminal.
void tt_pty_free(TtPty *pty);

// The path that a program opens.
const char *tt_pty_get_device(TtPty *pty);

// Queues input for the program, and never blocks.
void tt_pty_write(TtPty *pty, const char *bytes, gsize size);

void tt_pty_set_size(TtPty *pty, int rows, int columns);
