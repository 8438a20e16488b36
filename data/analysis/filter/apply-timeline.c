// Samples follow their paths through a filter. Counters are not by path, so they last only where it
// keeps whole threads.
#include "data/analysis/filter/apply-private.h"
#include "data/model/copy.h"
#include "data/model/count-log.h"

static void carry_counters(TtFilterPass *pass) {
    const TtSession *session = pass->session;
    TtSession *draft = tt_builder_session(pass->builder);
    g_autofree TtId *ids = tt_ids_new_absent(session->counters->len);
    for (TtId id = 0; id < session->counters->len; id++) {
        TtCounter counter = g_array_index(session->counters, TtCounter, id);
        if (!tt_filter_pass_keeps_thread(pass, counter.thread) ||
            pass->functions[counter.callee] == TT_NO_ID)
            continue;
        counter.thread = tt_filter_pass_thread(pass, counter.thread);
        counter.caller = counter.caller == TT_NO_ID ? TT_NO_ID : pass->functions[counter.caller];
        counter.callee = pass->functions[counter.callee];
        ids[id] = draft->counters->len;
        tt_copy_rows(pass->builder, draft->counters, &counter, 1);
    }
    tt_readings_copy(draft, session, session->info.timeline.extent, ids);
}

void tt_filter_apply_timeline(TtFilterPass *pass) {
    const TtSelection *selection = pass->selection;
    for (guint i = 0; i < pass->session->samples->len; i++) {
        TtSample sample = g_array_index(pass->session->samples, TtSample, i);
        const TtNodeOutcome *outcome = &pass->outcomes[sample.node];
        if (!outcome->timed)
            continue;
        sample.node = outcome->anchor;
        sample.frame = pass->frames[MIN(sample.frame, pass->session->frames->len)];
        sample.thread = tt_filter_pass_thread(pass, sample.thread);
        g_array_append_val(tt_builder_session(pass->builder)->samples, sample);
    }
    if (selection->focuses->len == 0 && !selection->folded && !selection->visible)
        carry_counters(pass);
}
