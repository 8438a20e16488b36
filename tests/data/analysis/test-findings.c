// What a profile says first: the findings, and the outline of the hot path.

#include "tests/data/sample.h"

#include "data/analysis/findings/findings.h"
#include "data/analysis/findings/hot-path.h"
#include "data/model/events.h"

// Takes the session.
static char *findings_of(TtSession *made) {
    g_autoptr(TtSession) session = made, running = tt_event_select(session, TT_EVENT_RUNNING);
    g_autoptr(GArray) findings = tt_findings_list(running, 5);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < findings->len; i++) {
        const TtFinding *finding = &g_array_index(findings, TtFinding, i);
        g_string_append_printf(text, "%s %s\n", finding->text, finding->detail);
    }
    return g_string_free(text, FALSE);
}

static void a_loop_of_short_calls_is_one_finding_with_its_line(void) {
    TtBuilder *builder = sample_recording_draft(
        "main 1000000 0, main;scan 4000000 0, main;scan;peek 80000000 0, main;save 15000000 0",
        ">main 1, main>scan 10, scan>peek 2000000, main>save 3", 1000);
    tt_builder_add_site(builder, &(TtSite){sample_function(builder, "scan"),
                                           sample_function(builder, "peek"), "src/scan.c", 42,
                                           2000000, 80000000, 0});
    assert_text(findings_of(sample_finish(builder)),
                "scan calls peek 2,000,000 times, which takes 80% of the running time. A call "
                "takes 40 ns, and there are 200,000 for each call of the caller. All come from "
                "scan.c:42.\n"
                "save itself takes 15% of the running time. 3 calls of 5.00 ms each. It all comes "
                "from main.\n");
}

static void a_servers_main_loop_is_no_finding(void) {
    TtBuilder *builder =
        sample_recording_draft("main 1000000 0, main;turn 1000000 0, main;turn;answer 98000000 0",
                               ">main 1, main>turn 20000, turn>answer 20000", 1000);
    assert_text(findings_of(sample_finish(builder)),
                "answer itself takes 98% of the running time. 20,000 calls of 4.90 µs each. It all "
                "comes from turn.\n");
}

static void a_hot_function_names_its_hot_line_through_inlined_code(void) {
    TtBuilder *builder = sample_recording_draft("sum 1000 0", ">sum 1", 1);
    TtSession *draft = tt_builder_session(builder);
    tt_builder_edit_function(builder, 0)->file = "a.c";
    g_array_append_vals(
        draft->inlined_calls,
        &(TtInlinedCall){.outer = TT_NO_ID, .symbol = "add", .call_file = "a.c", .call_line = 7},
        1);
    g_array_append_vals(draft->locations,
                        (TtLocation[]){{0, TT_NO_ID, 16, "a.c", 5},
                                       {0, 0, 32, "a.h", 2},
                                       {0, TT_NO_ID, 48, "a.c", 7}},
                        3);
    g_array_append_vals(
        draft->frames,
        (TtFrame[]){{TT_NO_ID, 0, 0, 400, 0}, {TT_NO_ID, 0, 1, 350, 0}, {TT_NO_ID, 0, 2, 250, 0}},
        3);
    assert_text(
        findings_of(sample_finish(builder)),
        "sum itself takes 100% of the running time. That is 1.00 µs, in one call. 60% of it "
        "is on line 7 of a.c.\n");
}

// Its waiting is of that kind.
static TtSession *with_durations(const char *stacks, TtWaitKind kind, gint64 waited) {
    TtBuilder *builder = sample_recording_draft(stacks, ">get 1000", 1000);
    TtSession *draft = tt_builder_session(builder);
    g_array_append_vals(draft->wait_frames, &(TtWaitFrame){.parent = TT_NO_ID}, 1);
    g_array_append_vals(draft->wait_sites, &(TtWaitSite){.kind = kind, .waiter = TT_NO_ID}, 1);
    g_array_append_vals(draft->wait_spans, &(TtWaitSpan){.end = waited, .time = waited},
                        waited > 0);
    TtBucket buckets[] = {{tt_histogram_index(1024), 998}, {tt_histogram_index(1 << 22), 2}};
    g_array_append_vals(draft->buckets, buckets, 2);
    g_array_append_vals(draft->durations, &(TtDurations){0, 0, 2, 1000, 1024, 1 << 22}, 1);
    return sample_finish(builder);
}

static void a_few_slow_calls_are_found_unless_they_only_lacked_a_processor(void) {
    g_autofree char *busy = findings_of(with_durations("get 9500000 0", TT_WAIT_OTHER, 0));
    g_assert_nonnull(strstr(busy, "2 of the 1,000 calls of get take 88% of its time. A typical "
                                  "call takes 1.15 µs, and the slowest 4.19 ms."));
    const char *waiting = "get 1100000 8400000";
    g_autofree char *locked = findings_of(with_durations(waiting, TT_WAIT_LOCK, 8400000));
    g_autofree char *crowded = findings_of(with_durations(waiting, TT_WAIT_READY, 8400000));
    g_assert_nonnull(strstr(locked, "2 of the 1,000 calls"));
    g_assert_null(strstr(crowded, "of the 1,000 calls"));
}

static void the_allocator_counts_once_however_it_is_entered(void) {
    g_autofree char *text = findings_of(sample_recording(
        "a 600 0, a;malloc 150 0, a;free 50 0, a;b 0 0, a;b;realloc 0 0, a;b;realloc;malloc 50 0, "
        "a;freeze 150 0",
        ">a 1, a>b 1, a>malloc 7, a>free 7, b>realloc 1, a>freeze 1", 1));
    g_assert_nonnull(strstr(text, "Allocating and freeing memory takes 25% of the running time. 15 "
                                  "calls were counted. 80% of it comes from a.\n"));
    g_assert_null(strstr(text, "malloc itself"));
}

static void a_flat_profile_says_so_and_a_few_samples_say_nothing(void) {
    assert_text(findings_of(sample_chain(40)),
                "No single function stands out. The largest, f0, takes 2% of the time. It takes 20 "
                "functions or more to make up half.\n");
    assert_text(findings_of(sample_recording("a 3000 0, a;b 1000 0", "", 1000)), "");
}

static char *outline_of(const char *paths) {
    g_autoptr(TtSession) session = sample_bare(TT_UNIT_NS, paths);
    g_autoptr(TtCallTree) tree = tt_call_tree_new(session, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_autoptr(GArray) rows = tt_hot_path_outline(tree, 12);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < rows->len; i++) {
        const TtHotRow *row = &g_array_index(rows, TtHotRow, i);
        const char *name =
            tt_session_function(session, tt_call_tree_node(tree, row->node)->function)->name;
        g_string_append_printf(text, "%s%.*s%s", i ? ", " : "", (int)row->level, ">>>>", name);
        if (row->kind != TT_HOT_STEP)
            g_string_append_printf(text, row->kind == TT_HOT_REST ? "+%u" : "*%u", row->count);
        g_string_append_printf(text, " %d", (int)row->time);
    }
    return g_string_free(text, FALSE);
}

static void the_outline_shows_where_time_divides(void) {
    assert_text(outline_of("main;a;b;run 1 10, main;a;b;run;x 1 2, main;a;b;run;x;leaf 1 52, "
                           "main;a;b;run;x;leaf;tiny 1 2, main;a;b;run;y;inner 1 22, "
                           "main;a;b;run;p 1 4, main;a;b;run;q 1 4, main;a;b;run;r 1 4"),
                "main 100, a*2 100, run 100, >x 56, >leaf 54, >y 22, >inner 22, >p+3 12");
}

#define ADD(test) g_test_add_func("/findings/" #test, test)

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD(a_loop_of_short_calls_is_one_finding_with_its_line);
    ADD(a_servers_main_loop_is_no_finding);
    ADD(a_hot_function_names_its_hot_line_through_inlined_code);
    ADD(a_few_slow_calls_are_found_unless_they_only_lacked_a_processor);
    ADD(the_allocator_counts_once_however_it_is_entered);
    ADD(a_flat_profile_says_so_and_a_few_samples_say_nothing);
    ADD(the_outline_shows_where_time_divides);
    return g_test_run();
}
