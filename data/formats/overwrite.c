#include "data/formats/overwrite.h"

#include "data/formats/io/output.h"
#include "data/util/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

// The file that writing `path` would replace, if it holds anything.
static char *find_occupant(const char *path, struct stat *status) {
    g_autofree char *target = tt_output_target(path);
    return target && stat(target, status) == 0 && status->st_size > 0 ? g_steal_pointer(&target)
                                                                      : NULL;
}

// `sentence` has one %s, for the file's name.
G_GNUC_PRINTF(3, 0)
static gboolean refuse(GError **error, const char *path, const char *sentence) {
    g_autofree char *name = g_filename_display_name(path);
    g_set_error(error, TT_ERROR, TT_ERROR_REFUSED, sentence, name);
    return FALSE;
}

// The backup takes the place of an earlier one, but not of any other file with that name.
static gboolean name_backup(const char *occupant, gboolean force, char **backup, GError **error) {
    g_autofree char *old = g_strconcat(occupant, ".old", NULL);
    struct stat status;
    int cause = stat(old, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    if (cause != 0 && cause != ENOENT) {
        g_autofree char *name = g_filename_display_name(old);
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                    _("The earlier profile cannot be kept as “%s”: %s. Choose another output."),
                    name, g_strerror(cause));
        return FALSE;
    }
    if (cause == 0 && !force &&
        (!S_ISREG(status.st_mode) || (status.st_size > 0 && !tt_formats_identify(old))))
        return refuse(error, old,
                      _("The earlier profile would be kept as “%s”, which exists and is not a "
                        "profile. Move that file, or choose another output."));
    *backup = g_steal_pointer(&old);
    return TRUE;
}

gboolean tt_overwrite_check_save(const char *path, gboolean force, char **backup, GError **error) {
    *backup = NULL;
    g_autofree char *occupant = find_occupant(path, &(struct stat){0});
    if (occupant && tt_formats_identify(occupant))
        return name_backup(occupant, force, backup, error);
    return !occupant || force ||
           refuse(error, path, _("“%s” exists and is not a profile. Choose another output."));
}

gboolean tt_overwrite_check_export(const char *path, const char *format, const char *const *inputs,
                                   gboolean force, char **backup, GError **error) {
    *backup = NULL;
    g_autofree char *occupant = find_occupant(path, &(struct stat){0});
    if (!occupant)
        return TRUE;
    gboolean is_input = FALSE;
    for (; inputs && *inputs && !is_input; inputs++)
        is_input = tt_overwrite_replaces(path, *inputs);
    const TtFormat *present = tt_formats_identify(occupant);
    if (!is_input && !(present && present->is_session))
        return TRUE;
    if (present && (force || g_str_equal(present->name, format)))
        return name_backup(occupant, force, backup, error);
    return force ||
           refuse(error, path,
                  is_input ? _("“%s” is an input of this export. Choose another output.")
                           : _("“%s” is a session, which holds more than this format does. Choose "
                               "another output."));
}

gboolean tt_overwrite_replaces(const char *path, const char *other) {
    struct stat ours, theirs;
    g_autofree char *occupant = find_occupant(path, &ours);
    return occupant &&
           (g_str_equal(other, "-") ? fstat(STDIN_FILENO, &theirs) : stat(other, &theirs)) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}
