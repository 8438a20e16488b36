// Writing a file replaces it whole or not at all, whatever kind of file it is.
#include "data/formats/io/output.h"
#include "tests/data/formats/support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static gboolean write_text(const char *path, const char *text, GError **error) {
    g_autoptr(TtOutput) output = tt_output_open(path, TT_OUTPUT_SHARED, error);
    if (!output)
        return FALSE;
    fputs(text, tt_output_stream(output));
    return tt_output_commit(output, NULL, error);
}

static char *old_file(const char *name) {
    char *path = scratch_path(name);
    g_assert_true(g_file_set_contents(path, "old", -1, NULL));
    return path;
}

static void assert_holds(const char *path, const char *text) {
    g_autofree char *contents = NULL;
    g_assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    g_assert_cmpstr(contents, ==, text);
}

static void assert_gives(int fd, const char *text) {
    char bytes[16] = "";
    g_assert_cmpint(read(fd, bytes, sizeof bytes - 1), >, 0);
    g_assert_cmpstr(bytes, ==, text);
    close(fd);
}

static guint count_files(void) {
    g_autofree char *path = scratch_path(".");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    guint count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

static void test_a_file_keeps_its_mode(void) {
    g_autofree char *path = old_file("a \xff name");
    g_assert_cmpint(chmod(path, 0640), ==, 0);
    g_assert_true(write_text(path, "new", NULL));
    struct stat status;
    g_assert_cmpint(stat(path, &status), ==, 0);
    g_assert_cmpuint(status.st_mode & 0777, ==, 0640);
    assert_holds(path, "new");
    g_assert_cmpuint(count_files(), ==, 1);
}

static void test_a_link_is_followed_even_to_nothing(void) {
    g_autofree char *link = scratch_path("link"), *target = scratch_path("target");
    g_assert_cmpint(symlink("target", link), ==, 0);
    g_assert_true(write_text(link, "first", NULL));
    g_assert_true(write_text(link, "second", NULL));
    g_assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
    assert_holds(target, "second");
}

static void test_a_pipe_is_written_in_place(void) {
    g_autofree char *path = scratch_path("pipe");
    g_assert_cmpint(mkfifo(path, 0600), ==, 0);
    g_assert_true(tt_formats_check_output(path, NULL)); // With no reader, an open would block.
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    g_assert_true(write_text(path, "new", NULL));
    assert_gives(fd, "new");
}

static void test_a_device_is_written_in_place(void) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0 || unlockpt(terminal) != 0) {
        g_test_skip("There are no pseudo-terminals.");
        return;
    }
    g_assert_true(write_text(ptsname(terminal), "new", NULL));
    assert_gives(terminal, "new");
}

static void test_a_descriptor_keeps_its_file(void) {
    g_autofree char *path = old_file("redirected");
    int fd = open(path, O_RDWR | O_CLOEXEC);
    g_autofree char *alias = g_strdup_printf("/proc/self/fd/%d", fd);
    g_assert_true(write_text(alias, "new", NULL));
    assert_gives(fd, "oldnew");
}

static void test_a_killed_writer_leaves_only_the_old_file(void) {
    g_autofree char *path = old_file("profile"), *folder = scratch_path(".");
    if (close(open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)) != 0) {
        g_test_skip("The file system has no unnamed files.");
        return;
    }
    pid_t writer = fork();
    if (writer == 0) {
        FILE *stream = tt_output_stream(tt_output_open(path, TT_OUTPUT_SHARED, NULL));
        fputs("half", stream);
        fflush(stream);
        raise(SIGKILL);
    }
    int status;
    g_assert_cmpint(waitpid(writer, &status, 0), ==, writer);
    g_assert_cmpint(WTERMSIG(status), ==, SIGKILL);
    assert_holds(path, "old");
    g_assert_cmpuint(count_files(), ==, 1);
}

// A limit on the size of files fails a write just as a full disk does.
static void test_a_failed_write_leaves_the_old_file(void) {
    g_autofree char *path = old_file("profile");
    g_autoptr(GError) error = NULL;
    struct rlimit usual;
    g_assert_cmpint(getrlimit(RLIMIT_FSIZE, &usual), ==, 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max});
    gboolean written = write_text(path, "too long", &error);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, usual.rlim_max});
    gboolean foreseen = !tt_formats_check_output(path, NULL);
    setrlimit(RLIMIT_FSIZE, &usual);
    g_assert_false(written);
    g_assert_true(foreseen);
    g_assert_true(g_str_has_prefix(error->message, path));
    g_assert_nonnull(strstr(error->message, g_strerror(EFBIG)));
    assert_holds(path, "old");
    g_assert_cmpuint(count_files(), ==, 1);
}

static void test_a_cancelled_export_leaves_the_old_file(void) {
    g_autofree char *path = old_file("profile");
    g_autoptr(TtSession) session = random_session(1);
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_cancellable_cancel(cancellable);
    gsize count;
    const TtFormat *formats = tt_formats_list(&count);
    for (gsize i = 0; i < count; i++) {
        if (!formats[i].write || tt_format_obstacle(&formats[i], session))
            continue;
        g_autoptr(GError) error = NULL;
        TtWriteOptions options = {.cancellable = cancellable};
        g_assert_false(tt_formats_write(session, formats[i].name, path, &options, &error));
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    }
    assert_holds(path, "old");
    g_assert_cmpuint(count_files(), ==, 1);
}

static void assert_unwritable(const char *name, int cause) {
    g_autofree char *path = scratch_path(name);
    g_autoptr(GError) error = NULL;
    g_assert_false(tt_formats_check_output(path, &error));
    g_assert_nonnull(strstr(error->message, g_strerror(cause)));
}

static void test_an_unwritable_output_is_found_beforehand(void) {
    g_autofree char *path = old_file("file"), *fresh = scratch_path("fresh");
    g_autofree char *loop = scratch_path("loop"), *overlong = g_strnfill(300, 'x');
    g_assert_true(tt_formats_check_output(path, NULL));
    g_assert_true(tt_formats_check_output(fresh, NULL));
    assert_holds(path, "old");
    g_assert_cmpuint(count_files(), ==, 1);
    g_assert_cmpint(symlink("loop", loop), ==, 0);
    assert_unwritable("missing/file", ENOENT);
    assert_unwritable("file/file", ENOTDIR);
    assert_unwritable(".", EISDIR);
    assert_unwritable("loop", ELOOP);
    assert_unwritable(overlong, ENAMETOOLONG);
    if (geteuid() != 0) {
        g_assert_cmpint(chmod(path, 0400), ==, 0);
        assert_unwritable("file", EACCES);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/output/a-file-keeps-its-mode", test_a_file_keeps_its_mode);
    g_test_add_func("/output/a-link-is-followed-even-to-nothing",
                    test_a_link_is_followed_even_to_nothing);
    g_test_add_func("/output/a-pipe-is-written-in-place", test_a_pipe_is_written_in_place);
    g_test_add_func("/output/a-device-is-written-in-place", test_a_device_is_written_in_place);
    g_test_add_func("/output/a-descriptor-keeps-its-file", test_a_descriptor_keeps_its_file);
    g_test_add_func("/output/a-killed-writer-leaves-only-the-old-file",
                    test_a_killed_writer_leaves_only_the_old_file);
    g_test_add_func("/output/a-failed-write-leaves-the-old-file",
                    test_a_failed_write_leaves_the_old_file);
    g_test_add_func("/output/a-cancelled-export-leaves-the-old-file",
                    test_a_cancelled_export_leaves_the_old_file);
    g_test_add_func("/output/an-unwritable-output-is-found-beforehand",
                    test_an_unwritable_output_is_found_beforehand);
    return g_test_run();
}
