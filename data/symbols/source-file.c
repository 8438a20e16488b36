#include "data/symbols/source-file.h"

#include "data/model/locations.h"

#include <sys/stat.h>
#include <zlib.h>

static gboolean is_later(const struct timespec *a, const struct timespec *b) {
    return a->tv_sec != b->tv_sec ? a->tv_sec > b->tv_sec : a->tv_nsec > b->tv_nsec;
}

gboolean tt_source_file_read(const char *path, const struct timespec *latest, TtSourceFile *file) {
    struct stat status;
    g_autofree char *text = NULL;
    gsize size;
    // The kernel's files have no size, and reading some of them never ends.
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > TT_LARGEST_SOURCE || (latest && is_later(&status.st_mtim, latest)) ||
        !g_file_get_contents(path, &text, &size, NULL))
        return FALSE;
    *file = (TtSourceFile){path, (gint64)size, (guint32)crc32_z(0, (const guint8 *)text, size)};
    return TRUE;
}

TtSourceMatch tt_source_file_match(const TtSession *session, const TtModule *module,
                                   const char *recorded, const char *path) {
    const TtSourceFile *then = tt_session_source_file(session, recorded);
    TtSourceFile now;
    struct stat status;
    if (!tt_source_file_read(path, NULL, &now) || stat(path, &status) != 0)
        return TT_SOURCE_UNUSABLE;
    if (then)
        return then->size == now.size && then->checksum == now.checksum ? TT_SOURCE_SAME
                                                                        : TT_SOURCE_CHANGED;
    // Some packagers stamp every file with the first second of 1970.
    return module && module->modified > 1 && status.st_mtime > module->modified ? TT_SOURCE_NEWER
                                                                                : TT_SOURCE_SAME;
}

// A server finds the file by the module's build id, so its time in the cache says nothing.
char *tt_source_file_fetch(const TtSession *session, const TtModule *module, const char *recorded,
                           const TtDownload *download) {
    g_autofree char *path =
        module && g_path_is_absolute(recorded)
            ? tt_debuginfod_fetch(download, TT_DOWNLOAD_SOURCE, module->build_id, recorded, NULL)
            : NULL;
    return path && tt_source_file_match(session, NULL, recorded, path) == TT_SOURCE_SAME
               ? g_steal_pointer(&path)
               : NULL;
}
