#include "data/symbols/debuginfod.h"

#include "data/util/error.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

// The library brings curl and some thirty others with it, which would take longer to load than a
// short recording lasts. So it is loaded when it is first needed.
#define CALL(function) ((__typeof__(function) *)dlsym(library(), #function))

typedef struct {
    const TtDownload *download;
    const char *name;
} Transfer;

static gpointer load_library(gpointer unused) {
    return dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
}

static void *library(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load_library, NULL);
}

gboolean tt_debuginfod_is_enabled(void) {
    const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
    return urls && urls[strspn(urls, " ")];
}

// Until a transfer has begun, the numbers count the library's own steps.
static int report_progress(debuginfod_client *client, long done, long total) {
    const Transfer *transfer = CALL(debuginfod_get_user_data)(client);
    const TtDownload *download = transfer->download;
    gboolean begun = CALL(debuginfod_get_url)(client) != NULL && total > 0;
    if (download->progress)
        download->progress(transfer->name, begun ? done : 0, begun ? total : 0, download->data);
    return g_cancellable_is_cancelled(download->cancellable);
}

// Returns a descriptor, or an error number below 0.
static int find(debuginfod_client *client, TtDownloadKind kind, const char *build_id,
                const char *path, char **found) {
    const unsigned char *id = (const unsigned char *)build_id;
    if (kind == TT_DOWNLOAD_SOURCE)
        return CALL(debuginfod_find_source)(client, id, 0, path, found);
    return kind == TT_DOWNLOAD_PROGRAM ? CALL(debuginfod_find_executable)(client, id, 0, found)
                                       : CALL(debuginfod_find_debuginfo)(client, id, 0, found);
}

char *tt_debuginfod_fetch(const TtDownload *download, TtDownloadKind kind, const char *build_id,
                          const char *path, GError **error) {
    // The id comes from a profile, and becomes part of an address and of a path.
    if (!download || !build_id || !*build_id || build_id[strspn(build_id, "0123456789abcdef")] ||
        !tt_debuginfod_is_enabled() ||
        g_cancellable_set_error_if_cancelled(download->cancellable, error))
        return NULL;
    debuginfod_client *client = library() ? CALL(debuginfod_begin)() : NULL;
    if (!client) {
        g_set_error(error, TT_ERROR, TT_ERROR_UNSUPPORTED,
                    _("DEBUGINFOD_URLS is set, but %s cannot be loaded. Install it."),
                    DEBUGINFOD_SONAME);
        return NULL;
    }
    g_autofree char *name = g_filename_display_basename(path);
    Transfer transfer = {download, name};
    CALL(debuginfod_set_user_data)(client, &transfer);
    CALL(debuginfod_set_progressfn)(client, report_progress);
    char *found = NULL;
    int result = find(client, kind, build_id, path, &found);
    CALL(debuginfod_end)(client);
    if (result >= 0) {
        close(result);
        return found;
    }
    if (g_cancellable_set_error_if_cancelled(download->cancellable, error))
        return NULL;
    if (result == -ENOENT)
        g_set_error(error, TT_ERROR, TT_ERROR_NOT_FOUND,
                    _("No server in DEBUGINFOD_URLS has anything for “%s”."), name);
    else
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("The download for “%s” failed: %s."), name,
                    g_strerror(-result));
    return NULL;
}
