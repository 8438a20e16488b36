// Waits whose moments are set by hand: their sums, who is idle, and what becomes of them.
#include "data/analysis/filter/apply.h"
#include "data/analysis/findings/process-tree.h"
#include "data/analysis/merge/merge.h"
#include "data/analysis/waits/wait-words.h"
#include "tests/data/sample.h"

enum { MAIN, SECOND, THIRD };
#define MS G_GINT64_CONSTANT(1000000)

static TtId add_site(TtBuilder *builder, const char *path, TtWaitSite site) {
    g_autoptr(TtWaitWriter) writer = tt_wait_writer_new(builder);
    g_auto(GStrv) names = g_strsplit(path, ";", -1);
    site.frame = TT_NO_ID;
    for (char **name = names; *name; name++)
        site.frame = tt_wait_writer_frame(
            writer, (TtWaitFrame){site.frame, .function = sample_function(builder, *name)});
    site.flags |= site.thread == MAIN ? TT_WAIT_IN_MAIN_THREAD : 0;
    return tt_wait_writer_site(writer, site);
}

static TtId add_wait(TtBuilder *builder, TtId thread, const char *path, TtWaitKind kind,
                     const char *target) {
    return add_site(builder, path,
                    (TtWaitSite){thread, .kind = kind, .target = target, .waiter = TT_NO_ID});
}

static void add_span(TtBuilder *builder, TtId site, gint64 from, gint64 to) {
    gint64 time = (to - from) * MS;
    TtWaitSpan span = {site, FALSE, from * MS, to * MS, time, 1, time, time};
    g_array_append_val(tt_builder_session(builder)->wait_spans, span);
}

// The main thread runs for 100 ms, waits 600 ms for a lock in three waits while the second thread
// syncs a file with it, and sleeps for 300 ms. The third has no work.
static TtSession *make_server(void) {
    TtBuilder *builder = sample_recording_draft(
        "main 100 0, main;handle 0 600, main;nap 0 300, logger;flush 0 600 1, pool 0 1000 2", "",
        1);
    add_span(builder, add_wait(builder, MAIN, "", TT_WAIT_NONE, NULL), 0, 100);
    TtId lock = add_wait(builder, MAIN, "main;handle", TT_WAIT_LOCK, "big");
    add_span(builder, lock, 100, 150);
    add_span(builder, lock, 150, 250);
    add_span(builder, lock, 250, 700);
    add_span(builder, add_wait(builder, SECOND, "logger;flush", TT_WAIT_SLEEP, NULL), 100, 700);
    add_span(builder,
             add_site(builder, "logger;flush",
                      (TtWaitSite){SECOND, .kind = TT_WAIT_SLEEP, .waiter = lock}),
             100, 700);
    add_span(builder, add_wait(builder, MAIN, "main;nap", TT_WAIT_SLEEP, NULL), 700, 1000);
    add_span(builder, add_wait(builder, THIRD, "pool", TT_WAIT_CONDITION, "jobs"), 0, 1000);
    return sample_finish(builder);
}

// "KIND PATH TIME ELAPSED COUNT MEDIAN LONGEST [idle] [HELD IN]" for each row, in milliseconds.
static void assert_waits(const TtSession *session, const char *expected) {
    g_autoptr(TtWaitList) list = tt_wait_list_new(session);
    g_autoptr(GString) text = g_string_new(NULL);
    g_assert_true(tt_waits_are_valid(session));
    for (guint i = 0; i < list->rows->len; i++) {
        const TtWaitRow *row = tt_wait_list_row(list, i);
        g_autofree char *place = tt_wait_place_text(list, row->place, 1);
        g_string_append_printf(text, "%s%s %s %d %.0f %.0f %d %d%s", i ? ", " : "",
                               tt_wait_kind_name(row->kind), place, (int)(row->time / MS),
                               row->elapsed / MS, row->count, (int)(row->median / MS),
                               (int)(row->longest / MS), row->is_idle ? " idle" : "");
        if (row->held_in != TT_NO_ID)
            g_string_append_printf(text, " %s", tt_wait_frame_name(session, row->held_in));
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void the_elapsed_time_goes_to_what_held_work_up(void) {
    g_autoptr(TtSession) session = make_server();
    assert_waits(session, "lock handle 600 600 3 100 450 flush, sleep flush 600 0 1 600 600, "
                          "sleep nap 300 300 1 300 300, condition pool 1000 0 1 1000 1000 idle");
    g_autoptr(TtWaitList) list = tt_wait_list_new(session);
    g_auto(TtWaitSummary) summary;
    g_assert_true(tt_wait_summary_init(&summary, list));
    g_assert_cmpstr(summary.text, ==,
                    "60% of the elapsed time went to waiting for the lock “big”, held in flush.");
}

static void assert_filtered(TtFilterKind kind, const char *pattern, const char *expected) {
    g_autoptr(TtSession) session = make_server();
    g_autoptr(TtFilter) filter = tt_filter_new();
    tt_filter_add(filter, kind, pattern);
    g_autoptr(TtSession) filtered = tt_filter_apply(session, filter, NULL, NULL);
    assert_waits(filtered, expected);
}

static void a_holder_outlasts_a_filter_that_drops_its_thread(void) {
    assert_filtered(TT_FILTER_BY_THREAD, "first",
                    "lock handle 600 600 3 100 450 flush, sleep nap 300 300 1 300 300");
    assert_filtered(TT_FILTER_BY_FOCUS, "handle", "lock handle 600 600 3 100 450 flush");
    assert_filtered(TT_FILTER_BY_FOLD, "flush",
                    "lock handle 600 600 3 100 450 logger, sleep logger 600 0 1 600 600, "
                    "sleep nap 300 300 1 300 300, condition pool 1000 0 1 1000 1000 idle");
}

static void merged_runs_follow_each_other(void) {
    g_autoptr(TtSession) session = make_server();
    g_autoptr(TtMerger) merger = tt_merger_new();
    g_assert_true(tt_merger_add(merger, session, NULL) && tt_merger_add(merger, session, NULL));
    g_autoptr(TtSession) sum = tt_merger_take(merger);
    assert_waits(sum, "lock handle 1200 1200 6 100 450 flush, sleep flush 1200 0 2 600 600, "
                      "sleep nap 600 600 2 300 300, condition pool 2000 0 2 1000 1000 idle");
}

static void a_range_has_its_part_of_each_wait(void) {
    g_autoptr(TtSession) session = make_server();
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    g_autofree TtId *none = tt_ids_new_absent(session->functions->len);
    tt_builder_session(builder)->info.has_waiting = TRUE;
    g_array_set_size(tt_builder_session(builder)->threads, session->threads->len);
    tt_waits_copy(builder, session,
                  &(TtWaitCopy){.functions = none, .from = 600 * MS, .to = 1000 * MS});
    g_autoptr(TtSession) part = tt_builder_finish(builder);
    assert_waits(part, "sleep nap 300 300 1 300 300, lock handle 100 100 1 100 100 flush, "
                       "sleep flush 100 0 1 100 100, condition pool 400 0 1 400 400 idle");
}

static void a_long_run_keeps_its_figures_in_bounded_room(void) {
    enum { WAITS = 10 * TT_WAIT_SPANS };
    TtBuilder *builder = sample_recording_draft("main 1 1", "", 1);
    TtId site = add_wait(builder, MAIN, "main", TT_WAIT_SLEEP, NULL);
    TtWaitWriter *writer = tt_wait_writer_new(builder);
    for (gint64 i = 0; i < WAITS; i++) {
        gint64 time = (i % 4 ? 2 : 8) * MS;
        tt_wait_writer_span(writer, &(TtWaitSpan){site, FALSE, i * 10 * MS, i * 10 * MS + time,
                                                  time, 1, time, time});
    }
    tt_wait_writer_free(writer);
    g_autoptr(TtSession) session = sample_finish(builder);
    g_assert_cmpuint(session->wait_spans->len, <=, TT_WAIT_SPANS);
    assert_waits(session, "sleep main 2293760 2293760 655360 2 8");
}

static void rows_that_break_their_promises_are_refused(void) {
    g_autoptr(TtSession) session = make_server();
    TtWaitFrame *frame = (TtWaitFrame *)session->wait_frames->data;
    TtWaitSite *site = (TtWaitSite *)session->wait_sites->data;
    const struct {
        guint32 *field, value;
    } faults[] = {{&frame->parent, 0},
                  {&frame->function, TT_NO_ID},
                  {&site->waiter, 0},
                  {&site->kind, TT_WAIT_KIND_COUNT}};
    for (gsize i = 0; i < G_N_ELEMENTS(faults); i++) {
        guint32 right = *faults[i].field;
        *faults[i].field = faults[i].value;
        g_assert_false(tt_waits_are_valid(session));
        *faults[i].field = right;
    }
    g_array_index(session->wait_spans, TtWaitSpan, 0).end = 0;
    g_assert_false(tt_waits_are_valid(session));
}

static void processes_stand_below_their_parents_by_time(void) {
    static const struct {
        TtId parent;
        gint64 time;
    } family[] = {{TT_NO_ID, 1}, {0, 50}, {0, 2}, {2, 30}, {2, 40}, {TT_NO_ID, 7}};
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    TtSession *draft = tt_builder_session(builder);
    for (TtId id = 0; id < G_N_ELEMENTS(family); id++) {
        g_array_append_vals(draft->processes, &(TtProcess){.parent = family[id].parent}, 1);
        g_array_append_vals(draft->threads, &(TtThread){.process = id}, 1);
        tt_builder_add_node(builder, TT_NO_ID, sample_function(builder, "main"), id, 1,
                            family[id].time);
    }
    g_autoptr(TtSession) session = sample_finish(builder);
    g_autoptr(GArray) tree = tt_process_tree(session, NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < tree->len; i++) {
        const TtProcessRow *row = &g_array_index(tree, TtProcessRow, i);
        g_string_append_printf(text, "%.*s%u:%d ", (int)row->depth, ">>", row->process,
                               (int)row->total);
    }
    g_assert_cmpstr(text->str, ==, "0:123 >2:72 >>4:40 >>3:30 >1:50 5:7 ");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/waits/elapsed", the_elapsed_time_goes_to_what_held_work_up);
    g_test_add_func("/waits/filters", a_holder_outlasts_a_filter_that_drops_its_thread);
    g_test_add_func("/waits/merge", merged_runs_follow_each_other);
    g_test_add_func("/waits/range", a_range_has_its_part_of_each_wait);
    g_test_add_func("/waits/bounded", a_long_run_keeps_its_figures_in_bounded_room);
    g_test_add_func("/waits/invalid", rows_that_break_their_promises_are_refused);
    g_test_add_func("/waits/processes", processes_stand_below_their_parents_by_time);
    return g_test_run();
}
