// Waits have call paths of their own, which a filter judges as it does the session's.
#include "data/analysis/filter/apply-private.h"
#include "data/model/wait-writer.h"

typedef struct {
    guint32 focuses; // How many its path has entered.
    gboolean hidden; // Its time is in a module that is left out.
} Outcome;

static Outcome judge(const TtSelection *selection, const TtWaitFrame *frame, Outcome above) {
    const GPtrArray *focuses = selection->focuses;
    if (frame->function == TT_NO_ID)
        return above;
    while (above.focuses < focuses->len &&
           ((const guint8 *)focuses->pdata[above.focuses])[frame->function])
        above.focuses++;
    if (selection->visible && !(selection->folded && selection->folded[frame->function]))
        above.hidden = !selection->visible[frame->function];
    return above;
}

void tt_filter_apply_waits(TtFilterPass *pass) {
    const TtSession *session = pass->session;
    const TtSelection *selection = pass->selection;
    guint count = session->wait_frames->len;
    g_autofree Outcome *outcomes = g_new0(Outcome, (gsize)count + 1);
    outcomes[count].hidden = selection->visible != NULL;
    for (TtId id = 0; id < count; id++) {
        const TtWaitFrame *frame = tt_wait_frame(session, id);
        outcomes[id] = judge(selection, frame, outcomes[MIN(frame->parent, count)]);
    }
    g_autofree guint8 *dropped = g_new0(guint8, (gsize)session->wait_sites->len + 1);
    for (TtId id = 0; id < session->wait_sites->len; id++) {
        const TtWaitSite *site = tt_wait_site(session, id);
        const Outcome *outcome = &outcomes[MIN(site->frame, count)];
        // Whether a wait held up all work does not depend on the functions that one looks at.
        gboolean outside = outcome->hidden || outcome->focuses < selection->focuses->len;
        dropped[id] = !tt_filter_pass_keeps_thread(pass, site->thread) ||
                      (outside && site->kind != TT_WAIT_NONE);
    }
    // A path of groups would not say where a wait is, so its frames keep their names.
    g_autofree TtId *none = tt_ids_new_absent(session->functions->len);
    tt_waits_copy(pass->builder, session,
                  &(TtWaitCopy){pass->threads, selection->groups ? none : pass->functions,
                                selection->folded, .dropped = dropped});
}
