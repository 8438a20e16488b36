// Downloads debug files, programs and sources from the servers that DEBUGINFOD_URLS names.
//
// Nothing else in Ticktree uses the network, and this does not unless that variable is set.
// libdebuginfod keeps what it downloads in a cache of its own.
#pragma once

#include <gio/gio.h>

typedef struct {
    GCancellable *cancellable;
    // Called on the downloading thread. `total` is 0 while the size is unknown.
    void (*progress)(const char *name, gint64 bytes, gint64 total, gpointer data);
    gpointer data;
} TtDownload;

typedef enum { TT_DOWNLOAD_DEBUG_FILE, TT_DOWNLOAD_PROGRAM, TT_DOWNLOAD_SOURCE } TtDownloadKind;

gboolean tt_debuginfod_is_enabled(void);

// The path of the file in the cache, or NULL. `path` is the module's or, for a source, that file's.
// Without a `download`, a `build_id` or a server it does nothing, and sets no error.
char *tt_debuginfod_fetch(const TtDownload *download, TtDownloadKind kind, const char *build_id,
                          const char *path, GError **error);
