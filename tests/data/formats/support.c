#include "tests/data/formats/support.h"

#include <string.h>
#include <unistd.h>

// G_TEST_OPTION_ISOLATE_DIRS would do this, but it leaks, which fails a sanitized run.
static char *scratch;

static void remove_scratch(gpointer unused) {
    g_autoptr(GDir) folder = g_dir_open(scratch, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = scratch_path(name);
        unlink(path);
    }
    rmdir(scratch);
    g_clear_pointer(&scratch, g_free);
}

char *scratch_path(const char *name) {
    if (!scratch) {
        scratch = g_dir_make_tmp("ticktree-test-XXXXXX", NULL);
        g_assert_nonnull(scratch);
        g_test_queue_destroy(remove_scratch, NULL);
    }
    return g_build_filename(scratch, name, NULL);
}

typedef struct {
    GRand *random;
    TtBuilder *builder;
    TtSession *draft;
} Maker;

static guint32 below(Maker *maker, guint32 end) {
    return (guint32)g_rand_int_range(maker->random, 0, (gint32)end);
}

static gint64 figure(Maker *maker) {
    return 1 + ((gint64)g_rand_int(maker->random) << 16 >> below(maker, 48));
}

static gint64 odd_figure(Maker *maker) {
    const gint64 odd[] = {TT_UNKNOWN, TT_UNKNOWN + 1, G_MAXINT64, 0, -1, figure(maker)};
    return odd[below(maker, G_N_ELEMENTS(odd))];
}

static const char *text(Maker *maker) {
    static const char *const texts[] = {NULL, "", "plain", "größe 計算", "a\nb\tc", "\"<&>\\"};
    return tt_builder_intern(maker->builder, texts[below(maker, G_N_ELEMENTS(texts))]);
}

static TtRange range(Maker *maker) {
    return (TtRange){odd_figure(maker), odd_figure(maker), g_rand_double(maker->random) * 1e30,
                     -g_rand_double(maker->random)};
}

static void add_functions(Maker *maker) {
    static const char *const symbols[] = {
        "main",     "_Z4workv", "a;b 12", "(7)",        "fib'2", "x\ny\t1\t2\t3",
        " padded ", "",         "1 2",    "\xff\xfe\1", "f@a.c", "f#2",
        "f",        "f",        "f",      "a_b 12",     "# x",   "totals: 1",
        "\"<&>",    "=SUM(A1)", "f@a.c#2"};
    static const char *const files[] = {NULL, "a.c", "src/a.c", "\xe9t\xe9\n.c"};
    tt_builder_module(maker->builder, "/opt/my app");
    tt_builder_module(maker->builder, "/lib/\xff.so");
    for (guint i = 0; i < 2; i++) {
        TtModule *module = &g_array_index(maker->draft->modules, TtModule, i);
        *module = (TtModule){module->path,
                             text(maker),
                             text(maker),
                             text(maker),
                             figure(maker),
                             below(maker, 9),
                             .functions_covered = below(maker, 9),
                             .stripped = i == 0};
    }
    for (guint count = 1 + below(maker, 30); count > 0; count--) {
        TtId id = tt_builder_function(maker->builder, symbols[below(maker, G_N_ELEMENTS(symbols))],
                                      below(maker, 3) - 1, files[below(maker, 4)]);
        TtFunction *function = tt_builder_edit_function(maker->builder, id);
        function->line = below(maker, 1000);
        function->address = (guint64)odd_figure(maker);
        function->size = g_rand_int(maker->random);
        function->flags |= below(maker, 8);
        function->raw_tree = odd_figure(maker);
        function->raw_func = odd_figure(maker);
    }
}

// Every function is called below one root, which each thread enters.
static void add_paths(Maker *maker) {
    TtSession *draft = maker->draft;
    for (TtId id = 0; id < 2; id++) {
        TtProcess process = {text(maker), (gint32)g_rand_int(maker->random),
                             id - 1,      -1,
                             1 + id,      {text(maker), text(maker), text(maker), id, (gint32)id}};
        TtThread thread = {
            text(maker),      id, (gint32)g_rand_int(maker->random), 1 + id, odd_figure(maker),
            odd_figure(maker)};
        g_array_append_val(draft->processes, process);
        g_array_append_val(draft->threads, thread);
    }
    guint count = draft->functions->len;
    TtId root = tt_builder_function(maker->builder, "start", TT_NO_ID, NULL);
    tt_builder_add_node(maker->builder, TT_NO_ID, root, 0, 1, figure(maker));
    tt_builder_add_node(maker->builder, TT_NO_ID, root, 1, 1, figure(maker));
    for (guint i = 0; i < 3 * count; i++) {
        TtId parent = below(maker, draft->nodes->len);
        gint64 func = figure(maker);
        TtId node =
            tt_builder_add_node(maker->builder, parent, i % count,
                                tt_session_node(draft, parent)->thread, 2 + figure(maker), func);
        tt_builder_add_waiting(maker->builder, node, func / (1 + below(maker, 5)));
    }
    tt_builder_add_link(maker->builder, draft->nodes->len - 1, 2, 1);
    tt_builder_derive_from_nodes(maker->builder);
}

static void add_details(Maker *maker, TtId function) {
    TtSession *draft = maker->draft;
    const TtEdge *edge = tt_session_edge(draft, below(maker, draft->edges->len));
    tt_builder_add_site(maker->builder,
                        &(TtSite){edge->caller, edge->callee, "a.c", below(maker, 50), 1,
                                  figure(maker), below(maker, 2)});
    tt_builder_add_count(maker->builder, below(maker, 2), edge->caller, edge->callee,
                         figure(maker));
    tt_builder_edit_function(maker->builder, function)->compile_unit = text(maker);
    TtDurations durations = {function, draft->buckets->len, 2, figure(maker), 1, figure(maker)};
    TtBucket buckets[] = {{below(maker, 9), figure(maker)}, {9 + below(maker, 239), figure(maker)}};
    TtSlowCall call = {function,      below(maker, 2), below(maker, 3) - 1,
                       figure(maker), figure(maker),   (gboolean)below(maker, 2)};
    TtSpread spread = {.calls = range(maker)};
    for (TtEventId event = 0; event < TT_TIME_EVENTS; event++) {
        spread.tree[event] = range(maker);
        spread.func[event] = range(maker);
    }
    TtSkipped skipped = {below(maker, 2), tt_builder_intern(maker->builder, "tiny\xff"),
                         tt_builder_intern(maker->builder, "too short")};
    g_array_append_val(draft->durations, durations);
    g_array_append_vals(draft->buckets, buckets, 2);
    g_array_append_val(draft->slow_calls, call);
    TtWaitFrame frame = {
        TT_NO_ID, call.function, tt_builder_intern(maker->builder, "poll"), skipped.symbol,
        7,        TRUE};
    TtWaitSite site = {call.thread,
                       draft->wait_frames->len,
                       TT_WAIT_FILE,
                       TT_WAIT_SEVERAL,
                       tt_builder_intern(maker->builder, "/var/log/app"),
                       TT_NO_ID};
    g_array_append_vals(draft->wait_spans,
                        &(TtWaitSpan){draft->wait_sites->len, TRUE, 1, 90, 50, 2.5, 20, 30}, 1);
    g_array_append_val(draft->wait_frames, frame);
    g_array_append_val(draft->wait_sites, site);
    g_array_append_val(draft->spreads, spread);
    g_array_append_val(draft->skipped, skipped);
}

static void add_info(Maker *maker) {
    TtInfo *info = &maker->draft->info;
    info->ticks_per_second = g_rand_double(maker->random);
    info->title = text(maker);
    info->public_title = text(maker);
    info->format = text(maker);
    info->method = text(maker);
    info->clock = text(maker);
    info->clock_frequency = g_rand_double(maker->random) * 4e9;
    info->host = text(maker);
    info->started = figure(maker);
    info->elapsed = odd_figure(maker);
    info->overhead = odd_figure(maker);
    info->call_overhead = g_rand_double(maker->random);
    info->stack_repairs = odd_figure(maker);
    info->path_cap = figure(maker);
    info->lost = figure(maker);
    info->runs = 2 + below(maker, 9);
    for (TtEventId event = 0; event < TT_TIME_EVENTS; event++)
        info->totals[event] = range(maker);
    info->elapsed_range = range(maker);
    info->every_call = (gboolean)below(maker, 2);
    info->paths_estimated = (gboolean)below(maker, 2);
    info->has_waiting = (gboolean)below(maker, 2);
    info->times_sampled = (gboolean)below(maker, 2);
    info->sampling = (TtSampling){text(maker), figure(maker), g_rand_double(maker->random),
                                  g_rand_double(maker->random), (gboolean)below(maker, 2)};
    info->default_event = info->has_waiting ? below(maker, TT_TIME_EVENTS) : TT_EVENT_ELAPSED;
    tt_builder_warn(maker->builder, "Warning %u.", below(maker, 100));
}

TtSession *random_session(guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    Maker maker = {random, builder, tt_builder_session(builder)};
    add_info(&maker);
    add_functions(&maker);
    add_paths(&maker);
    for (TtId id = 0; id < maker.draft->functions->len; id++)
        add_details(&maker, id);
    return tt_builder_finish(builder);
}

// The fields are listed again here, so that a slip in the format's own list shows.
#define SAME(field) g_assert_cmpmem(&x->field, sizeof x->field, &y->field, sizeof y->field)
#define SAME_TEXT(field) g_assert_cmpstr(x->field, ==, y->field)
#define SAME_RUN(first, last)                                                                      \
    g_assert_cmpint(                                                                               \
        memcmp(&x->first, &y->first, (gsize)((char *)(&x->last + 1) - (char *)&x->first)), ==, 0)
// NOLINTBEGIN(bugprone-macro-parentheses): `type` declares variables.
#define EACH_ROW(type, table)                                                                      \
    g_assert_cmpuint(a->table->len, ==, b->table->len);                                            \
    for (type *x = (type *)a->table->data, *y = (type *)b->table->data;                            \
         x && x < (type *)a->table->data + a->table->len; x++, y++)
// NOLINTEND(bugprone-macro-parentheses)

static void assert_same_info(const TtInfo *x, const TtInfo *y) {
    SAME_TEXT(unit);
    SAME(ticks_per_second);
    SAME_TEXT(title);
    SAME_TEXT(format);
    SAME_TEXT(method);
    SAME_TEXT(clock);
    SAME(clock_frequency);
    SAME_TEXT(host);
    SAME_RUN(started, runs);
    SAME_RUN(totals, times_sampled);
    SAME_TEXT(sampling.source);
    SAME_RUN(sampling.count, sampling.partial);
    SAME(default_event);
}

static void assert_same_code(const TtSession *a, const TtSession *b) {
    EACH_ROW(TtModule, modules) {
        SAME_TEXT(path);
        SAME_TEXT(build_id);
        SAME_TEXT(method);
        SAME_TEXT(note);
        SAME_RUN(modified, stripped);
    }
    EACH_ROW(TtFunction, functions) {
        SAME_TEXT(symbol);
        SAME_TEXT(name);
        SAME_TEXT(file);
        SAME_TEXT(compile_unit);
        SAME_RUN(module, waiting_func);
    }
    EACH_ROW(TtSkipped, skipped) {
        SAME(module);
        SAME_TEXT(symbol);
        SAME_TEXT(reason);
    }
}

static void assert_same_calls(const TtSession *a, const TtSession *b) {
    EACH_ROW(TtEdge, edges) {
        SAME_RUN(caller, waiting);
    }
    EACH_ROW(TtCount, counts) {
        SAME_RUN(thread, callee);
        SAME(calls);
    }
    EACH_ROW(TtProcess, processes) {
        SAME_TEXT(command);
        SAME_RUN(pid, count);
    }
    EACH_ROW(TtThread, threads) {
        SAME_TEXT(name);
        SAME_RUN(process, count);
        SAME_RUN(user, system);
    }
    EACH_ROW(TtNode, nodes) {
        SAME_RUN(parent, thread);
        SAME_RUN(calls, waiting_func);
    }
    EACH_ROW(TtLink, links) {
        SAME_RUN(caller, calls);
    }
    EACH_ROW(TtSite, sites) {
        SAME_RUN(caller, callee);
        SAME_TEXT(file);
        SAME(line);
        SAME_RUN(calls, waiting);
    }
}

void assert_same_session(const TtSession *a, const TtSession *b) {
    assert_same_info(&a->info, &b->info);
    assert_same_code(a, b);
    assert_same_calls(a, b);
    g_assert_cmpint(a->total, ==, b->total);
    g_assert_cmpuint(a->warnings->len, ==, b->warnings->len);
    for (guint i = 0; i < a->warnings->len; i++)
        g_assert_cmpstr(a->warnings->pdata[i], ==, b->warnings->pdata[i]);
    EACH_ROW(TtDurations, durations) {
        SAME_RUN(function, bucket_count);
        SAME_RUN(timed, max);
    }
    EACH_ROW(TtBucket, buckets) {
        SAME(index);
        SAME(calls);
    }
    EACH_ROW(TtSlowCall, slow_calls) {
        SAME_RUN(function, node);
        SAME_RUN(start, unfinished);
    }
    EACH_ROW(TtWaitFrame, wait_frames) {
        SAME_RUN(parent, function);
        SAME_TEXT(name);
        SAME_TEXT(file);
        SAME_RUN(line, in_system);
    }
    EACH_ROW(TtWaitSite, wait_sites) {
        SAME_RUN(thread, flags);
        SAME_TEXT(target);
        SAME(waiter);
    }
    EACH_ROW(TtWaitSpan, wait_spans) {
        SAME_RUN(site, longest);
    }
    EACH_ROW(TtSpread, spreads) {
        SAME_RUN(calls, func);
    }
}

GBytes *write_bytes(const TtSession *session, const char *format) {
    g_autoptr(GError) error = NULL;
    char *bytes = NULL;
    gsize size = 0;
    FILE *out = open_memstream(&bytes, &size);
    tt_formats_find_writer(format, NULL)->write(session, out, &(TtWriteOptions){0}, &error);
    g_assert_no_error(error);
    g_assert_cmpint(fclose(out), ==, 0);
    return g_bytes_new_take(bytes, size);
}

TtSession *read_bytes(gconstpointer bytes, gsize size, GError **error) {
    g_autofree char *path = scratch_path("profile");
    unlink(path);
    g_assert_true(g_file_set_contents_full(path, size ? bytes : "", (gssize)size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return tt_formats_read(path, NULL, error);
}

TtSession *write_then_read(const TtSession *session, const char *format) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = write_bytes(session, format);
    TtSession *copy = read_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &error);
    g_assert_no_error(error);
    return copy;
}
