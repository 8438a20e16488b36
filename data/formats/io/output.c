// g_file_replace() is not enough: it writes a new file, and one behind a symbolic link, in place.
#include "data/formats/io/output.h"

#include "data/util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; // As in the kernel.

struct TtOutput {
    char *name;
    char *target, *temporary; // NULL when writing in place.
    gboolean named;           // The file is at `temporary`.
    int fd;
    int failure; // The errno of the first write that failed.
    FILE *stream;
};

static gboolean fail(const TtOutput *output, int cause, GError **error) {
    const char *remedy = _("Choose another place.");
    if (cause == ENOSPC || cause == EDQUOT)
        remedy = _("Free some space, or choose another place.");
    else if (cause == ENOENT)
        remedy = _("Create the folder, or choose another place.");
    else if (cause == EACCES)
        remedy = _("Check the permissions of the file and its folder, or choose another place.");
    g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("%s: The file cannot be written: %s. %s"),
                output->name, g_strerror(cause), remedy);
    return FALSE;
}

// The name at the end of a chain of links, which need not exist. NULL if the chain leads to an open
// descriptor, as /dev/stdout does: its owner would not see a file that was put in its place.
static char *follow_links(const char *path) {
    g_autofree char *at = g_strdup(path);
    for (int links = 0; links < MAX_LINKS; links++) {
        g_autofree char *next = g_file_read_link(at, NULL);
        if (!next)
            break;
        g_autofree char *folder = g_path_get_dirname(at);
        struct statfs system;
        if (statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            return NULL;
        g_free(at);
        at = g_path_is_absolute(next) ? g_strdup(next) : g_build_filename(folder, next, NULL);
    }
    return g_steal_pointer(&at);
}

char *tt_output_target(const char *path) {
    struct stat status;
    if (g_str_equal(path, "-") || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return NULL;
    return follow_links(path);
}

// Returns 0 or an errno.
static int check_path(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno != ENOENT || !*path || g_str_has_suffix(path, "/") ? errno : 0;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0 ? errno : 0;
}

// The file has no name until it is whole, so that even a kill leaves nothing behind. NFS and some
// other file systems have no such files.
static int create_temporary(TtOutput *output, TtOutputAccess access) {
    g_autofree char *folder = g_path_get_dirname(output->target), *unique = g_uuid_string_random();
    output->temporary = g_strconcat(folder, "/.ticktree-", unique, NULL);
    struct stat old;
    gboolean replacing = stat(output->target, &old) == 0;
    mode_t mode = replacing || access == TT_OUTPUT_PRIVATE ? 0600 : 0666;
    output->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (output->fd < 0 && errno == EOPNOTSUPP) {
        output->fd = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        output->named = output->fd >= 0;
    }
    if (output->fd < 0)
        return errno;
    if (replacing) {
        // Only root may give a file away, and some file systems have no modes.
        G_GNUC_UNUSED int given = fchown(output->fd, old.st_uid, old.st_gid);
        if (access == TT_OUTPUT_SHARED)
            fchmod(output->fd, old.st_mode & 0777);
    }
    return 0;
}

// Does all of the opening that leaves no trace. `fd` stays -1 for a path to be written in place.
static TtOutput *prepare(const char *path, TtOutputAccess access, GError **error) {
    g_autoptr(TtOutput) output = g_new0(TtOutput, 1);
    output->fd = -1;
    int cause;
    if (g_str_equal(path, "-")) {
        output->name = g_strdup(_("standard output"));
        (void)fflush(stdout);
        output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        cause = output->fd < 0 ? errno : 0;
    } else {
        output->name = g_filename_display_name(path);
        cause = check_path(path);
        output->target = cause == 0 ? tt_output_target(path) : NULL;
        if (output->target)
            cause = create_temporary(output, access);
    }
    return cause == 0 || fail(output, cause, error) ? g_steal_pointer(&output) : NULL;
}

// A plain FILE would forget why a write failed.
static ssize_t write_all(void *cookie, const char *bytes, size_t size) {
    TtOutput *output = cookie;
    for (size_t done = 0; done < size && !output->failure;) {
        ssize_t count = write(output->fd, bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            output->failure = errno;
    }
    return output->failure ? 0 : (ssize_t)size;
}

// An empty file behind a descriptor was made for this output, as by a shell's ">".
static void make_private(int fd) {
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
        fchmod(fd, 0600);
}

TtOutput *tt_output_open(const char *path, TtOutputAccess access, GError **error) {
    g_autoptr(TtOutput) output = prepare(path, access, error);
    if (!output)
        return NULL;
    if (output->fd < 0)
        output->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    if (output->fd >= 0 && !output->target && access == TT_OUTPUT_PRIVATE)
        make_private(output->fd);
    if (output->fd >= 0)
        output->stream = fopencookie(output, "w", (cookie_io_functions_t){.write = write_all});
    return output->stream || fail(output, errno, error) ? g_steal_pointer(&output) : NULL;
}

gboolean tt_output_check(const char *path, GError **error) {
    g_autoptr(TtOutput) output = prepare(path, TT_OUTPUT_PRIVATE, error);
    if (!output)
        return FALSE;
    // A full disk still has room for an empty file.
    return !output->temporary || write_all(output, "", 1) == 1 ||
           fail(output, output->failure, error);
}

FILE *tt_output_stream(TtOutput *output) {
    return output->stream;
}

// A link cannot replace a file, so it takes a rename as well.
static gboolean put_in_place(TtOutput *output, const char *backup) {
    g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", output->fd);
    output->named = output->named ||
                    linkat(AT_FDCWD, self, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0;
    if (!output->named)
        return FALSE;
    // Another writer may have moved the earlier file already.
    gboolean moved = backup && rename(output->target, backup) == 0;
    if (backup && !moved && errno != ENOENT)
        return FALSE;
    if (rename(output->temporary, output->target) != 0) {
        int cause = errno;
        if (moved)
            (void)rename(backup, output->target);
        errno = cause;
        return FALSE;
    }
    output->named = FALSE;
    return TRUE;
}

gboolean tt_output_commit(TtOutput *output, const char *backup, GError **error) {
    if (fflush(output->stream) != 0 || output->failure)
        return fail(output, output->failure, error);
    if (output->temporary && (fsync(output->fd) != 0 || !put_in_place(output, backup)))
        return fail(output, errno, error);
    return TRUE;
}

void tt_output_free(TtOutput *output) {
    output->failure = ECANCELED; // Drops what is still buffered.
    g_clear_pointer(&output->stream, fclose);
    if (output->fd >= 0)
        close(output->fd);
    if (output->named)
        unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->target);
    g_free(output->name);
    g_free(output);
}
