// The .ticktree format: what is written is read back, and nothing else is believed.
#include "data/formats/native/layout.h"
#include "data/util/error.h"
#include "tests/data/formats/support.h"

#include <math.h>

static void test_every_field_survives(void) {
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(TtSession) session = random_session(seed);
        g_autoptr(TtSession) copy = write_then_read(session, "ticktree");
        assert_same_session(session, copy);
    }
}

static void test_an_empty_session_survives(void) {
    g_autoptr(TtSession) session = tt_builder_finish(tt_builder_new("cycles"));
    g_autoptr(TtSession) copy = write_then_read(session, "ticktree");
    assert_same_session(session, copy);
}

// Fails when a field is added to session.h and not to the layout. Padding is under 8 bytes.
static void test_no_field_is_forgotten(void) {
    g_autoptr(TtSession) session = random_session(1);
    guint count;
    const TtFileTable *tables = tt_file_tables(&count);
    for (guint number = 0; number < count; number++) {
        gsize stored = g_str_equal(tables[number].name, "nodes") ? 2 * sizeof(gint64) : 0;
        for (guint i = 0; i < tables[number].column_count; i++) {
            TtCellType type = tables[number].columns[i].type;
            stored += type <= TT_CELL_BOOLEAN || type == TT_CELL_ID ? 4 : 8;
        }
        stored += number == TT_TABLE_INFO ? sizeof(TtEventId) : 0;
        g_test_message("%s", tables[number].name);
        g_assert_cmpuint(
            tt_file_rows(session, number).size - stored, <=,
            number == TT_TABLE_INFO || g_str_equal(tables[number].name, "slow_calls") ? 8 : 4);
    }
}

static void assert_damaged(gconstpointer bytes, gsize size, const char *cause) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TtSession) session = read_bytes(bytes, size, &error);
    g_assert_null(session);
    g_assert_error(error, TT_ERROR, TT_ERROR_DAMAGED);
    g_assert_nonnull(strstr(error->message, cause));
}

static void test_any_cut_or_changed_byte_is_reported(void) {
    g_autoptr(TtSession) session = random_session(3);
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(write_bytes(session, "ticktree"));
    for (guint at = 0; at < file->len; at++) {
        guint8 change = (guint8)(1 + at % 255);
        file->data[at] ^= change;
        assert_damaged(file->data, file->len, "checksum");
        file->data[at] ^= change;
        if (at > 0)
            assert_damaged(file->data, at, "cut short");
    }
    g_byte_array_append(file, (const guint8 *)"\n", 1);
    assert_damaged(file->data, file->len, "checksum");
}

#define ROW(table, type, index) g_array_index(session->table, type, index)

// Breaks one promise of session.h, and returns the part to blame; NULL when there are no more.
static const char *spoil(TtSession *session, guint fault) {
    // clang-format off
    switch (fault) {
    case 0: return ROW(functions, TtFunction, 0).module = 2, "functions";
    case 1: return ROW(functions, TtFunction, 0).symbol = NULL, "functions";
    case 2: return ROW(edges, TtEdge, 0).callee = session->functions->len, "edges";
    case 3: return ROW(edges, TtEdge, 0).caller = TT_NO_ID, "edges";
    case 4: return ROW(nodes, TtNode, 2).parent = 2, "nodes";
    case 5: return ROW(nodes, TtNode, 0).thread = 2, "nodes";
    case 6: return ROW(links, TtLink, 0).caller = session->nodes->len, "links";
    case 7: return ROW(processes, TtProcess, 0).parent = 1, "processes";
    case 8: return ROW(threads, TtThread, 0).process = 2, "threads";
    case 9: return ROW(sites, TtSite, 0).caller = TT_NO_ID - 1, "sites";
    case 10: return ROW(durations, TtDurations, 0).first_bucket = G_MAXUINT32, "durations";
    case 11: return ROW(durations, TtDurations, 1).function = 0, "durations";
    case 12: return ROW(buckets, TtBucket, 1).index = TT_HISTOGRAM_BUCKETS, "durations";
    case 13: return ROW(slow_calls, TtSlowCall, 0).node = session->nodes->len, "slow_calls";
    case 14: return ROW(skipped, TtSkipped, 0).module = 2, "skipped";
    case 15: return g_array_set_size(session->spreads, 1), "spreads";
    case 16: return session->info.runs = 0, "info";
    case 17: return session->info.unit = NULL, "info";
    case 18: return session->info.ticks_per_second = 1e-300, "info";
    case 19: return session->info.sampling.count = -1, "info";
    case 20: return session->info.default_event = TT_TIME_EVENTS, "info";
    case 21: return session->info.sampling.running_period = -1, "info";
    case 22: return ROW(counts, TtCount, 0).thread = 2, "counts";
    case 23: return ROW(counts, TtCount, 0).calls = -1, "counts";
    default: return NULL;
    }
    // clang-format on
}

static void test_a_right_checksum_does_not_excuse_wrong_ids(void) {
    for (guint fault = 0;; fault++) {
        g_autoptr(TtSession) session = random_session(5);
        const char *part = spoil(session, fault);
        if (!part)
            return;
        g_autoptr(GBytes) file = write_bytes(session, "ticktree");
        assert_damaged(g_bytes_get_data(file, NULL), g_bytes_get_size(file), part);
    }
}

static void test_a_sum_that_has_overflowed_can_be_opened_again(void) {
    g_autoptr(TtSession) session = random_session(5);
    session->info.totals[TT_EVENT_ELAPSED].squares = INFINITY;
    session->info.totals[TT_EVENT_ELAPSED].products = NAN;
    g_autoptr(TtSession) copy = write_then_read(session, "ticktree");
    g_assert_cmpfloat(copy->info.totals[TT_EVENT_ELAPSED].squares, ==, G_MAXDOUBLE);
    g_assert_cmpfloat(copy->info.totals[TT_EVENT_ELAPSED].products, ==, 0);
}

static void test_text_is_made_valid_and_symbols_keep_their_bytes(void) {
    g_autoptr(TtSession) session = random_session(5);
    ROW(functions, TtFunction, 0).symbol = ROW(functions, TtFunction, 0).name = "a\xff";
    g_autoptr(TtSession) copy = write_then_read(session, "ticktree");
    g_assert_cmpstr(tt_session_function(copy, 0)->symbol, ==, "a\xff");
    g_assert_cmpstr(tt_session_function(copy, 0)->name, ==, "a\uFFFD");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/session-file/every-field-survives", test_every_field_survives);
    g_test_add_func("/session-file/an-empty-session-survives", test_an_empty_session_survives);
    g_test_add_func("/session-file/no-field-is-forgotten", test_no_field_is_forgotten);
    g_test_add_func("/session-file/any-cut-or-changed-byte-is-reported",
                    test_any_cut_or_changed_byte_is_reported);
    g_test_add_func("/session-file/a-right-checksum-does-not-excuse-wrong-ids",
                    test_a_right_checksum_does_not_excuse_wrong_ids);
    g_test_add_func("/session-file/a-sum-that-has-overflowed-can-be-opened-again",
                    test_a_sum_that_has_overflowed_can_be_opened_again);
    g_test_add_func("/session-file/text-is-made-valid-and-symbols-keep-their-bytes",
                    test_text_is_made_valid_and_symbols_keep_their_bytes);
    return g_test_run();
}
