// Units, sorting, columns and the account of trust.

#include "tests/data/sample.h"

#include "data/model/sort.h"
#include "data/presentation/columns.h"
#include "data/presentation/diagnostics.h"
#include "data/presentation/units.h"
#include "data/util/hash.h"

static void times_have_three_digits_and_a_unit(void) {
    const TtInfo *ns = &(TtInfo){.unit = TT_UNIT_NS};
    assert_text(tt_units_time(ns, 0), "0 ns");
    assert_text(tt_units_time(ns, 0.25), "0.25 ns");
    assert_text(tt_units_time(ns, 999), "999 ns");
    assert_text(tt_units_time(ns, 999.7), "1.00 µs");
    assert_text(tt_units_time(ns, 9996), "10.0 µs");
    assert_text(tt_units_time(ns, -12345678), "-12.3 ms");
    assert_text(tt_units_time(ns, 7200e9), "7200 s");
    assert_text(tt_units_time(ns, NAN), "unknown");
}

static void ticks_are_seconds_only_at_a_known_frequency(void) {
    assert_text(tt_units_time(&(TtInfo){.unit = TT_UNIT_TICKS}, 2.5e9), "2.50 G ticks");
    assert_text(tt_units_time(&(TtInfo){.unit = TT_UNIT_TICKS}, 1), "1 tick");
    assert_text(tt_units_time(&(TtInfo){.unit = TT_UNIT_TICKS, .ticks_per_second = 2e9}, 3e9),
                "1.50 s");
    assert_text(tt_units_time(&(TtInfo){.unit = TT_UNIT_SAMPLES, .ticks_per_second = 1e3}, 1234),
                "1,234 samples");
    assert_text(tt_units_time(&(TtInfo){.unit = "Ir"}, 4.5e6), "4.50 M Ir");
}

static void a_small_share_is_not_zero(void) {
    assert_text(tt_units_percent(0), "0.0%");
    assert_text(tt_units_percent(1e-9), "<0.1%");
    assert_text(tt_units_percent(0.1234), "12.3%");
    assert_text(tt_units_percent(NAN), "unknown");
}

static double value_at(TtId id, gconstpointer values) {
    return ((const double *)values)[id];
}

static const char *text_at(TtId id, gconstpointer texts) {
    return ((const GPtrArray *)texts)->pdata[id];
}

static void values_sort_stably_with_unknown_last(void) {
    const double stock[] = {NAN, -INFINITY, -1e18, -1.5, -0.0, 0, 1e-9, 1, 2, 3, 1e18, INFINITY};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[700];
    for (guint count = 0; count < G_N_ELEMENTS(values); count += 23) {
        for (guint i = 0; i < count; i++)
            values[i] = stock[g_rand_int_range(random, 0, G_N_ELEMENTS(stock))];
        gboolean descending = count % 2 == 1;
        g_autofree TtId *ids = tt_sort_new_ids(count);
        tt_sort_by_value(ids, count, value_at, values, descending);
        for (guint i = 1; i < count; i++) {
            double a = values[ids[i - 1]], b = values[ids[i]];
            if (a == b || (isnan(a) && isnan(b)))
                g_assert_cmpuint(ids[i - 1], <, ids[i]);
            else
                g_assert_true(isnan(b) || (descending ? a > b : a < b));
        }
    }
}

static void texts_sort_as_strcasecmp_orders_them(void) {
    const char *const pieces[] = {"a", "A", "std::vec", "Std::Vec", "é", "_", "\xff"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < 3000; i++) {
        GString *text = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 0, 6); left > 0; left--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_ptr_array_add(texts, g_string_free(text, i % 50 == 0));
    }
    for (int descending = 0; descending < 2; descending++) {
        g_autofree TtId *ids = tt_sort_new_ids(texts->len);
        tt_sort_by_text(ids, texts->len, text_at, texts, descending);
        for (guint i = 1; i < texts->len; i++) {
            const char *a = texts->pdata[ids[i - 1]], *b = texts->pdata[ids[i]];
            int order = a && b ? g_ascii_strcasecmp(a, b) * (descending ? -1 : 1) : !a - !b;
            g_assert_true(order < 0 || (order == 0 && ids[i - 1] < ids[i]));
        }
    }
}

static char *cell(const TtSession *session, const char *column, const char *symbol) {
    return tt_column_text(tt_columns_find(column, NULL), session, sample_id(session, symbol));
}

static char *plain(const TtSession *session, const char *column, const char *symbol) {
    GString *text = g_string_new(NULL);
    tt_column_append_plain(tt_columns_find(column, NULL), session, sample_id(session, symbol),
                           text);
    return g_string_free(text, FALSE);
}

static void columns_hold_the_classic_figures(void) {
    g_autoptr(TtSession) session =
        sample_bare(TT_UNIT_NS, "main 1 100, main;work@/lib/libw.so 3 100, "
                                "main;work@/lib/libw.so;leaf 9007199254740993 200");
    assert_text(cell(session, "per-call", "work"), "33.3 ns");
    assert_text(cell(session, "tree-per-call", "work"), "100 ns");
    assert_text(cell(session, "module", "work"), "libw.so");
    assert_text(cell(session, "raw-func", "work"), "unknown");
    assert_text(plain(session, "per-call", "work"), "33.333");
    assert_text(plain(session, "calls", "leaf"), "9007199254740993");
    assert_text(plain(session, "median", "work"), "");
    g_assert_cmpfloat(
        tt_column_share(tt_columns_find("tree", NULL), session, sample_id(session, "work")), ==,
        0.75);
    g_assert_false(tt_column_applies(tt_columns_find("error", NULL), session));
}

static void samples_have_an_error_and_no_calls(void) {
    g_autoptr(TtSession) session = sample_bare(TT_UNIT_SAMPLES, "a ? 48, b ? 48");
    assert_text(cell(session, "calls", "a"), "unknown");
    assert_text(cell(session, "per-call", "a"), "unknown");
    // 1.96 × √(0.5 × 0.5 / (96 + 4))
    assert_text(cell(session, "error", "a"), "9.8%");
}

static void the_account_puts_the_gravest_first(void) {
    TtBuilder *builder = sample_bare_draft(TT_UNIT_NS, "main 1 750, main;tiny 5 250");
    TtInfo *info = &tt_builder_session(builder)->info;
    info->method = "hooks";
    info->overhead = 250;
    info->lost = 7;
    tt_builder_edit_function(builder, 1)->flags |= TT_FUNCTION_TOO_SHORT;
    g_autoptr(TtSession) session = tt_builder_finish(builder);
    g_autoptr(GArray) notes = tt_diagnostics_list(session);
    // With calls lost, it must not claim that all were counted.
    const char *const expected[] = {
        "Calls or samples that could not be recorded: 7.",
        "1 function (25.0% of the total) is too short to time well.",
        "Measuring cost 250 ns (20.0% of the raw time), which was removed from the figures."};
    g_assert_cmpuint(notes->len, ==, G_N_ELEMENTS(expected));
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpstr(g_array_index(notes, TtDiagnostic, i).text, ==, expected[i]);
}

static void the_account_tells_of_a_run_that_mostly_waited(void) {
    for (gint64 user = 100000000; user < 1000000000; user *= 9) {
        TtBuilder *builder = sample_bare_draft(TT_UNIT_NS, "main 1 1000000000");
        g_array_append_vals(tt_builder_session(builder)->threads, &(TtThread){.user = user}, 1);
        g_autoptr(TtSession) session = tt_builder_finish(builder);
        g_autoptr(GArray) notes = tt_diagnostics_list(session);
        g_assert_cmpuint(notes->len, ==, user == 100000000);
        if (notes->len)
            g_assert_nonnull(strstr(g_array_index(notes, TtDiagnostic, 0).text, "only 100 ms"));
    }
}

static void the_account_gives_each_reason_once_for_its_heaviest_module(void) {
    TtBuilder *builder =
        sample_bare_draft(TT_UNIT_NS, "a@libm 1 1, b@libc 1 9, c@libjit 1 0, d@libz 1 2");
    for (TtId id = 0; id < 4; id++)
        g_array_index(tt_builder_session(builder)->modules, TtModule, id).note =
            id == 2 ? "Rare." : "Common.";
    g_autoptr(TtSession) session = tt_builder_finish(builder);
    g_autoptr(GArray) notes = tt_diagnostics_list(session);
    const char *const expected[] = {"“libc” was not counted: Common.",
                                    "“libjit” was not counted: Rare.",
                                    "2 more modules were not counted in full."};
    g_assert_cmpuint(notes->len, ==, G_N_ELEMENTS(expected));
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpstr(g_array_index(notes, TtDiagnostic, i).text, ==, expected[i]);
}

static void keys_that_collide_in_glib_are_spread(void) {
    g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint64 i = 0; i < 1024; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int bit = 0; bit < 10; bit++)
            g_string_append(text, i >> bit & 1 ? "Ab" : "BA");
        g_assert_cmpuint(g_str_hash(text->str), ==, g_str_hash("BABABABABABABABABABA"));
        g_hash_table_add(texts, GUINT_TO_POINTER(tt_hash_text(text->str)));
        g_hash_table_add(numbers, GUINT_TO_POINTER(tt_hash_int64(&(guint64){i << 32 | i << 48})));
    }
    g_assert_cmpuint(g_hash_table_size(texts), >, 1000);
    g_assert_cmpuint(g_hash_table_size(numbers), >, 1000);
}

#define ADD(test) g_test_add_func("/figures/" #test, test)

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD(times_have_three_digits_and_a_unit);
    ADD(ticks_are_seconds_only_at_a_known_frequency);
    ADD(a_small_share_is_not_zero);
    ADD(values_sort_stably_with_unknown_last);
    ADD(texts_sort_as_strcasecmp_orders_them);
    ADD(columns_hold_the_classic_figures);
    ADD(samples_have_an_error_and_no_calls);
    ADD(the_account_puts_the_gravest_first);
    ADD(the_account_tells_of_a_run_that_mostly_waited);
    ADD(the_account_gives_each_reason_once_for_its_heaviest_module);
    ADD(keys_that_collide_in_glib_are_spread);
    return g_test_run();
}
