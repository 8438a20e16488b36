// Writes a file so that a failure leaves the one that was there untouched.
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct TtOutput TtOutput;

typedef enum {
    TT_OUTPUT_SHARED,  // The mode of the file that it replaces, or else what the umask allows.
    TT_OUTPUT_PRIVATE, // Mode 0600.
} TtOutputAccess;

// `path` may be "-". A symbolic link is followed; a device or a pipe is written in place.
TtOutput *tt_output_open(const char *path, TtOutputAccess access, GError **error);

// The file that writing `path` would create or replace; NULL if it would be written in place.
char *tt_output_target(const char *path);

// Errors on the stream are reported by tt_output_commit().
FILE *tt_output_stream(TtOutput *output);

// Puts what was written in place. The file that was there is renamed to `backup`, unless that is
// NULL.
gboolean tt_output_commit(TtOutput *output, const char *backup, GError **error);

// Without a commit, this discards what was written.
void tt_output_free(TtOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtOutput, tt_output_free)

// Whether `path` could be opened now, without opening it: that would disturb a pipe's reader.
gboolean tt_output_check(const char *path, GError **error);
