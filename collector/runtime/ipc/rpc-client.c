#include "collector/runtime/ipc/rpc-client.h"

#include "collector/runtime/base/text.h"

#include <linux/futex.h>

enum { PATIENCE_NS = 50000000, RETRY_NS = 100000 };

static bool host_lives(const TtHeader *header) {
    return TT_READ(header->host) & FUTEX_TID_MASK;
}

static TtRequest *take_slot(TtHeader *header) {
    // Not tt_runtime.pid, which the child of a vfork shares with its parent.
    int32_t pid = tt_runtime.foreign ? tt_runtime.outer_pid : (int32_t)TT_SYSCALL(SYS_getpid);
    while (host_lives(header)) {
        for (int i = 0; i < TT_REQUESTS; i++) {
            int32_t none = 0;
            if (__atomic_compare_exchange_n(&header->requests[i].pid, &none, pid, false,
                                            __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
                return &header->requests[i];
        }
        tt_nap(RETRY_NS);
    }
    return NULL;
}

static bool await_answer(TtHeader *header, TtRequest *request) {
    TT_PUBLISH(request->stage, TT_REQUEST_ASKED);
    __atomic_add_fetch(&header->doorbell, 1, __ATOMIC_SEQ_CST);
    TT_SYSCALL(SYS_futex, &header->doorbell, FUTEX_WAKE, 1);
    while (__atomic_load_n(&request->stage, __ATOMIC_ACQUIRE) == TT_REQUEST_ASKED) {
        if (!host_lives(header))
            return false;
        if (tt_runtime.attached)
            tt_nap(RETRY_NS);
        else
            TT_SYSCALL(SYS_futex, &request->stage, FUTEX_WAIT, TT_REQUEST_ASKED,
                       &(struct timespec){.tv_nsec = PATIENCE_NS});
    }
    return true;
}

bool tt_rpc_ask(TtQuestion *question) {
    TtHeader *header = tt_runtime.header;
    if (!header)
        return false;
    // A handler that jumped out of here would keep the slot for good.
    uint64_t mask = tt_block_signals();
    TtRequest *request = take_slot(header);
    bool answered = false;
    if (request) {
        request->kind = question->kind;
        request->serial = tt_runtime.serial;
        request->address = question->address;
        request->value = question->value;
        tt_append(request->text, request->text + TT_TEXT_SIZE,
                  question->text ? question->text : "");
        answered = await_answer(header, request);
    }
    if (answered) {
        question->value = request->value;
        question->answer = request->answer;
        question->span = request->span;
        if (question->reply)
            tt_append(question->reply, question->reply + question->reply_size, request->text);
        request->stage = TT_REQUEST_FILLING;
        TT_PUBLISH(request->pid, 0);
    }
    tt_restore_signals(mask);
    return answered;
}
