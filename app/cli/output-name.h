// Names a recording's output, so that many processes and machines can write side by side.
#pragma once

#include <glib.h>

// Replaces %p with `pid`, %h with the host's name, %r with the MPI rank and %% with %. Any other
// percent sign stays. Fails for %r where no MPI launcher has set a rank.
char *tt_output_name_expand(const char *pattern, GPid pid, GError **error);

// The pattern for a recording of `program` when the user gives none.
char *tt_output_name_default(const char *program);

// Whether this is the first of several MPI ranks that would all write the file of `pattern`.
gboolean tt_output_name_collides(const char *pattern);

// A name beside `path` for a snapshot, which no file has yet.
char *tt_output_name_snapshot(const char *path);
