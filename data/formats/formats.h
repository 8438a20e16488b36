// Reads and writes profiles, through one table of formats.
#pragma once

#include "data/session.h"

#include <gio/gio.h>

typedef struct {
    const char *symbols;     // The program that a gmon.out belongs to.
    const char *event;       // Which of a file's several events to read; NULL for its first.
    double ticks_per_second; // The user's frequency for ticks; 0 to take the file's.
    GCancellable *cancellable;
    void (*progress)(double fraction, gpointer data); // Called on the reading thread.
    gpointer progress_data;
} TtReadOptions;

typedef struct {
    const char *order; // The link order algorithm; NULL for the format's default.
    GCancellable *cancellable;
    GPtrArray *notes; // If not NULL, gains an owned string for each thing that was left out.
} TtWriteOptions;

// Recognises the format by content. `path` may be "-", and `options` may be NULL.
TtSession *tt_formats_read(const char *path, const TtReadOptions *options, GError **error);

// Replaces `path` atomically, or writes to standard output for "-". Sessions are "ticktree".
gboolean tt_formats_write(const TtSession *session, const char *format, const char *path,
                          const TtWriteOptions *options, GError **error);
