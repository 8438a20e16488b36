// Asks for files to open, a file to write, or a folder.
#pragma once

#include <gtk/gtk.h>

// `paths` ends with NULL; it is NULL itself if the user cancelled.
typedef void (*TtFilesChosen)(gpointer owner, GStrv paths, gpointer data);

typedef struct {
    const char *title;
    GtkFileChooserAction action;
    gboolean multiple;
    const char *folder; // NULL for the current one.
    const char *name;   // To suggest when saving.
    TtFilesChosen chosen;
    gpointer data;
    GDestroyNotify free_data; // May be NULL.
} TtFilesRequest;

// Once `owner` has left its window, `free_data` is called in place of `chosen`.
void tt_files_ask(gpointer owner, const TtFilesRequest *request);
