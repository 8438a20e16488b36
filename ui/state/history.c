#include "ui/state/history.h"

#include "data/model/builder.h"
#include "data/model/search.h"

enum { MAX_ENTRIES = 200 };

struct TtHistory {
    // Each entry is a session of one function, so that it keeps no whole snapshot alive.
    GPtrArray *entries;
    int present;
};

static TtSession *isolate(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    TtBuilder *builder = tt_builder_new(session->info.unit);
    TtId module = TT_NO_ID;
    if (function->module != TT_NO_ID)
        module = tt_builder_module(builder, tt_session_module_path(session, function));
    tt_builder_function_like(builder, function, module);
    return tt_builder_finish(builder);
}

TtHistory *tt_history_new(void) {
    TtHistory *history = g_new(TtHistory, 1);
    *history = (TtHistory){g_ptr_array_new_with_free_func((GDestroyNotify)tt_session_unref), -1};
    return history;
}

void tt_history_free(TtHistory *history) {
    g_ptr_array_unref(history->entries);
    g_free(history);
}

void tt_history_push(TtHistory *history, const TtSession *session, TtId function) {
    g_ptr_array_set_size(history->entries, history->present + 1);
    if (history->entries->len == MAX_ENTRIES)
        g_ptr_array_remove_index(history->entries, 0);
    g_ptr_array_add(history->entries, isolate(session, function));
    history->present = (int)history->entries->len - 1;
}

gboolean tt_history_can_go(const TtHistory *history, int step) {
    int target = history->present + step;
    return target >= 0 && target < (int)history->entries->len;
}

void tt_history_go(TtHistory *history, int step) {
    if (tt_history_can_go(history, step))
        history->present += step;
}

TtId tt_history_find(TtHistory *history, const TtSession *session) {
    if (history->present < 0)
        return TT_NO_ID;
    return tt_search_counterpart(session, g_ptr_array_index(history->entries, history->present), 0);
}
