#include "tests/fuzz/exercise.h"

#include "data/analysis/compare.h"
#include "data/analysis/hot-path.h"
#include "data/analysis/merge.h"
#include "data/analysis/narrow.h"
#include "data/columns.h"
#include "data/formats/formats.h"
#include "data/trust.h"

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

static void show(const TtSession *session) {
    gsize count;
    const TtColumn *columns = tt_columns_list(&count);
    for (TtId id = 0; id < session->functions->len; id++) {
        g_assert_true(g_utf8_validate(tt_session_function(session, id)->name, -1, NULL));
        for (gsize i = 0; i < count; i++)
            if (tt_column_applies(&columns[i], session))
                g_free(tt_column_text(&columns[i], session, id));
    }
    g_array_unref(tt_trust_account(session));
    g_autoptr(TtCallTree) down = tt_call_tree_new(session, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_array_unref(tt_hot_path(down, TT_NO_ID));
    tt_call_tree_unref(tt_call_tree_new(session, TT_CALL_TREE_BOTTOM_UP, NULL, NULL));
}

// `choice` picks one way to narrow, so that all are tried without each input paying for all.
static void transform(const TtSession *session, guint choice) {
    g_autoptr(TtMerger) merger = tt_merger_new();
    for (int run = 0; run < 2; run++)
        g_assert_true(tt_merger_add(merger, session, NULL));
    g_autoptr(TtSession) sum = tt_merger_take(merger);
    g_autoptr(TtComparison) comparison = tt_compare(session, sum, NULL);
    g_assert_nonnull(comparison);
    g_autoptr(TtNarrowing) narrowing = tt_narrowing_new();
    TtNarrowKind kind = choice % (TT_NARROW_MODULE + 2);
    if (kind <= TT_NARROW_MODULE)
        tt_narrowing_add(narrowing, kind, "*a*");
    narrowing->grouping = choice % (TT_GROUP_NAMESPACE + 1);
    g_autoptr(TtSession) narrowed = tt_narrow(session, narrowing, NULL, NULL);
    if (narrowed)
        g_array_unref(tt_trust_account(narrowed));
}

bool exercise(const void *file, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TtSession) session = read_memory(file, size, &error);
    if (!session) {
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
        return false;
    }
    show(session);
    transform(session, (guint)size);
    gsize count;
    const TtFormat *formats = tt_formats_list(&count);
    for (gsize i = 0; i < count; i++)
        if (formats[i].write && !tt_format_obstacle(&formats[i], session))
            write_as(session, &formats[i]);
    return true;
}
