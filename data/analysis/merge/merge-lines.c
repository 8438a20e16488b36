// Sums where in their functions the runs spent their time.
#include "data/analysis/merge/merge-private.h"
#include "data/model/heap-tables.h"

// The sum has the addresses of a module's first build.
static guint8 *find_rebuilt(TtMerger *merger, const TtMergeInput *input) {
    guint8 *rebuilt = g_new0(guint8, (gsize)input->session->modules->len + 1);
    for (TtId id = 0; id < input->session->modules->len; id++) {
        const TtModule *own = tt_session_module(input->session, id);
        const TtModule *sum =
            tt_session_module(tt_builder_session(merger->builder), input->modules[id]);
        rebuilt[id] = g_strcmp0(own->build_id, sum->build_id) != 0 ||
                      (!own->build_id && own->modified != sum->modified);
    }
    return rebuilt;
}

void tt_merge_add_lines(TtMerger *merger, const TtMergeInput *input, const TtId *threads,
                        const TtId *nodes) {
    const TtSession *session = input->session;
    g_autofree guint8 *rebuilt = find_rebuilt(merger, input);
    g_autofree TtId *locations =
        tt_copy_locations(merger->builder, session, input->functions, rebuilt);
    tt_heap_copy(merger->builder, session, locations, threads);
    g_autofree TtId *frames = tt_ids_new_absent(session->frames->len);
    for (TtId id = 0; id < session->frames->len; id++) {
        TtFrame frame = *tt_session_frame(session, id);
        frame.parent = tt_merge_map(frames, frame.parent);
        frame.node = tt_merge_map(nodes, frame.node);
        frame.location = locations[frame.location];
        frame.func = tt_merge_scale(input, frame.func);
        frames[id] = tt_builder_add_frame(merger->builder, &frame);
    }
    for (guint i = 0; i < session->location_counts->len; i++) {
        TtLocationCount row = g_array_index(session->location_counts, TtLocationCount, i);
        tt_builder_add_location_count(merger->builder,
                                      &(TtLocationCount){tt_merge_map(threads, row.thread),
                                                         locations[row.location],
                                                         input->functions[row.callee], row.calls});
    }
}
