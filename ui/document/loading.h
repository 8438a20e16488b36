// Reads a tab's files on a worker, and tells how far it has come.
#pragma once

#include "data/model/session.h"

#include <gio/gio.h>

// Files, which are merged, and how to read them.
typedef struct {
    GStrv paths;
    char *symbols, *event;
    double ticks_per_second;
} TtInputFiles;

// Copies deeply into `to`, which holds nothing yet. Paths become absolute.
void tt_input_files_copy(TtInputFiles *to, const TtInputFiles *from);
void tt_input_files_clear(TtInputFiles *source);

// The first file's name, and how many follow.
char *tt_input_files_title(const TtInputFiles *source);

// The first file's folder, with ~ for the home folder.
char *tt_input_files_folder(const TtInputFiles *source);

typedef struct TtLoading TtLoading;

TtLoading *tt_loading_new(const TtInputFiles *source);
TtLoading *tt_loading_ref(TtLoading *loading);
void tt_loading_unref(TtLoading *loading);

// For a TtJob, with a TtLoading as its input and a TtSession as its result.
gpointer tt_loading_run(gpointer loading, GCancellable *cancellable, GError **error);

// From 0 to 1.
double tt_loading_get_progress(TtLoading *loading);

// A path as valid UTF-8, with ~ for the home folder.
char *tt_path_abbreviate(const char *path);
