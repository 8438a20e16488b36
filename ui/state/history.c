#include "ui/state/history.h"

#include "data/model/builder.h"
#include "data/model/search.h"

enum { MAX_ENTRIES = 200 };

typedef struct {
    TtSession *function; // A session of just that one, so that it keeps no snapshot alive; or NULL.
    TtFilter *scope;
} Entry;

struct TtHistory {
    GArray *entries; // Never empty.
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

static void clear_entry(gpointer data) {
    Entry *entry = data;
    g_clear_pointer(&entry->function, tt_session_unref);
    tt_filter_free(entry->scope);
}

TtHistory *tt_history_new(void) {
    TtHistory *history = g_new(TtHistory, 1);
    *history = (TtHistory){g_array_new(FALSE, FALSE, sizeof(Entry)), 0};
    g_array_set_clear_func(history->entries, clear_entry);
    g_array_append_vals(history->entries, &(Entry){NULL, tt_filter_new()}, 1);
    return history;
}

void tt_history_free(TtHistory *history) {
    g_array_unref(history->entries);
    g_free(history);
}

static Entry *present_entry(const TtHistory *history) {
    return &g_array_index(history->entries, Entry, history->present);
}

static void push(TtHistory *history, Entry entry) {
    g_array_set_size(history->entries, history->present + 1);
    if (history->entries->len == MAX_ENTRIES)
        g_array_remove_index(history->entries, 0);
    g_array_append_val(history->entries, entry);
    history->present = (int)history->entries->len - 1;
}

// To have selected nothing is no place to go back to.
void tt_history_push(TtHistory *history, const TtSession *session, TtId function) {
    Entry *present = present_entry(history);
    if (present->function) {
        push(history, (Entry){isolate(session, function), tt_filter_copy(present->scope)});
        return;
    }
    present->function = isolate(session, function);
    g_array_set_size(history->entries, history->present + 1);
}

void tt_history_push_scope(TtHistory *history, const TtFilter *filter) {
    const TtSession *function = present_entry(history)->function;
    push(history, (Entry){function ? tt_session_ref(function) : NULL, tt_filter_copy(filter)});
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
    const TtSession *function = present_entry(history)->function;
    return function ? tt_search_counterpart(session, function, 0) : TT_NO_ID;
}

const TtFilter *tt_history_scope(const TtHistory *history) {
    return present_entry(history)->scope;
}
