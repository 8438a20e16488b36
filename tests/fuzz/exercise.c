#include "tests/fuzz/exercise.h"

#include "data/formats/formats.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// A gmon.out is read against the program that FUZZ_SYMBOLS names.
static TtSession *read_memory(const void *file, size_t size, GError **error) {
    int fd = memfd_create("profile", MFD_CLOEXEC);
    g_assert_cmpint(write(fd, file, size), ==, (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    TtSession *session =
        tt_formats_read(path, &(TtReadOptions){.symbols = g_getenv("FUZZ_SYMBOLS")}, error);
    close(fd);
    return session;
}

static void write_as(const TtSession *session, const TtFormat *format) {
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    gboolean written = format->write(session, out, &(TtWriteOptions){.notes = notes}, &error);
    fclose(out);
    g_assert_true(written == !error);
    // Whatever could be read can be saved and opened again.
    if (g_str_equal(format->name, "ticktree")) {
        g_autoptr(TtSession) copy = read_memory(bytes, size, &error);
        g_assert_no_error(error);
        g_assert_cmpint(copy->total, ==, session->total);
    }
    free(bytes);
}

void exercise(const void *file, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TtSession) session = read_memory(file, size, &error);
    if (!session) {
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
        return;
    }
    for (TtId id = 0; id < session->functions->len; id++) {
        g_assert_true(g_utf8_validate(tt_session_function(session, id)->name, -1, NULL));
        tt_session_percentile(session, id, 0.9);
    }
    gsize count;
    const TtFormat *formats = tt_formats_list(&count);
    for (gsize i = 0; i < count; i++)
        if (formats[i].write && !tt_format_obstacle(&formats[i], session))
            write_as(session, &formats[i]);
}
