#include "collector/runtime/timing/rpc-cache.h"

#include "collector/runtime/timing/timers.h"

int64_t tt_rpc_cache_get(TtRuntimeThread *thread, TtRpcRequest *question) {
    TtKey key = {TT_KEY_ANSWER, question->kind, question->address};
    uintptr_t known = tt_hash_table_get(thread->records, key);
    if (!known) {
        known = 1 + (tt_rpc_ask(question) ? (uintptr_t)question->answer : 0);
        tt_hash_table_put(&thread->records, key, known);
    }
    return (int64_t)known - 1;
}

int64_t tt_rpc_cache_get_aside(TtRuntimeThread *thread, TtRpcRequest *question) {
    int64_t start = tt_clock_wall();
    int64_t answer = tt_rpc_cache_get(thread, question);
    tt_timing_exclude(thread, tt_clock_wall() - start);
    return answer;
}

bool tt_rpc_ask_aside(TtRpcRequest *question) {
    int64_t start = tt_thread_begin_aside();
    bool answered = tt_rpc_ask(question);
    tt_thread_end_aside(start);
    return answered;
}
