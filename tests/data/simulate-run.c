// Feeds the timeline's logs as a long recording of eight busy threads would, and saves the session.
//
//   simulate-run SECONDS SAMPLES_A_SECOND FILE
#include "data/formats/formats.h"
#include "data/model/count-log.h"
#include "data/model/sample-log.h"

#define SECOND ((gint64)1000000000)

// For each thread. Every counter is busy all the time, and every path as likely as the next.
enum { THREADS = 8, PATHS = 5000, COUNTERS = 2000, READING_PERIOD = 320000000 };

static void add_rows(TtBuilder *builder, GRand *random) {
    TtSession *draft = tt_builder_session(builder);
    for (TtId id = 0; id < PATHS; id++) {
        g_autofree char *name = g_strdup_printf("function_%u", id);
        tt_builder_function(builder, name, TT_NO_ID, NULL);
    }
    for (TtId thread = 0; thread < THREADS; thread++) {
        g_array_append_vals(draft->threads,
                            &(TtThread){"worker", TT_NO_ID, (gint32)thread + 1, .count = 1}, 1);
        for (TtId id = 0; id < PATHS; id++) {
            TtId parent =
                id ? thread * PATHS + (TtId)g_rand_int_range(random, 0, (gint32)id) : TT_NO_ID;
            tt_builder_add_node(builder, parent, id, thread, TT_UNKNOWN, 0);
        }
        for (TtId id = 0; id < COUNTERS; id++)
            g_array_append_vals(draft->counters,
                                &(TtCounter){.thread = thread, .caller = id, .callee = id + 1}, 1);
    }
}

static void add_samples(TtSampleLog *log, TtSession *draft, GRand *random, gint64 end,
                        gint64 period) {
    for (gint64 now = 0; now < end; now += period)
        for (TtId thread = 0; thread < THREADS; thread++) {
            guint32 chance = g_rand_int(random);
            gint64 time = period - chance / PATHS % (period / 16);
            TtSample sample = {.thread = thread,
                               .node = thread * PATHS + chance % PATHS,
                               .frame = TT_NO_ID,
                               .start = now + period - time,
                               .length = time,
                               .time = time,
                               .waiting = time / 64};
            g_array_index(draft->nodes, TtNode, sample.node).func += time;
            tt_sample_log_add(log, &sample);
        }
}

static void add_counts(TtCountLog *log, TtBuilder *builder, GRand *random, gint64 end) {
    for (gint64 now = 0, span; now < end; now += span) {
        span = MIN(MAX(READING_PERIOD, tt_count_log_step(log)), end - now);
        for (TtId id = 0; id < THREADS * COUNTERS; id++) {
            gint64 calls = (gint64)(g_rand_double(random) * (double)span / 10000) + 1;
            tt_count_log_add(log, id, calls);
            tt_builder_add_count(builder, id / COUNTERS, id % COUNTERS, id % COUNTERS + 1, calls);
        }
        tt_count_log_end_reading(log, now + span);
    }
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    gint64 end = g_ascii_strtoll(argv[1], NULL, 10) * SECOND;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(TtSampleLog) samples = tt_sample_log_new(TT_SAMPLE_LOG_ROWS);
    g_autoptr(TtCountLog) counts = tt_count_log_new(TT_COUNT_LOG_ROWS);
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    TtSession *draft = tt_builder_session(builder);
    add_rows(builder, random);
    add_samples(samples, draft, random, end, SECOND / g_ascii_strtoll(argv[2], NULL, 10));
    add_counts(counts, builder, random, end);
    g_autofree TtId *ids = g_new(TtId, draft->counters->len);
    for (TtId id = 0; id < draft->counters->len; id++)
        ids[id] = id;
    tt_sample_log_write(samples, draft, NULL, NULL);
    tt_count_log_write(counts, draft, ids);
    tt_builder_derive_from_nodes(builder);
    g_autoptr(TtSession) session = tt_builder_finish(builder);
    g_print("%" G_GINT64_FORMAT " %u\n", session->info.timeline.step, session->readings->len);
    return !tt_formats_write(session, "ticktree", argv[3], NULL, NULL);
}
