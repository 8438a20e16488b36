#include "collector/runtime/ipc/rpc-client.h"

#include "collector/runtime/base/clock.h"
#include "collector/runtime/base/text.h"

#include <errno.h>
#include <linux/futex.h>

// A host that is killed wakes nobody, so a sleeper looks for it now and then.
enum { PATIENCE_NS = 250000000, NAP_NS = 100000, NS_PER_SECOND = 1000000000 };

static bool host_lives(const TtHeader *header) {
    return TT_READ(header->host) & FUTEX_TID_MASK;
}

// Unlike FUTEX_WAIT, this leaves alone a sleep that the thread has yet to resume; see tt_nap().
static long wait_gently(const uint32_t *word, uint32_t value) {
#ifdef SYS_futex_waitv
    int64_t end = tt_clock_monotonic() + PATIENCE_NS;
    struct futex_waitv waiter = {.val = value, .uaddr = (uintptr_t)word, .flags = FUTEX_32};
    return TT_SYSCALL(SYS_futex_waitv, &waiter, 1, 0,
                      (&(struct timespec){end / NS_PER_SECOND, end % NS_PER_SECOND}),
                      CLOCK_MONOTONIC);
#else
    return -ENOSYS;
#endif
}

static void sleep_while(const uint32_t *word, uint32_t value) {
    long result = tt_runtime.attached ? wait_gently(word, value)
                                      : TT_SYSCALL(SYS_futex, word, FUTEX_WAIT, value,
                                                   &(struct timespec){.tv_nsec = PATIENCE_NS});
    if (result == -ENOSYS || result == -EPERM)
        tt_nap(NAP_NS);
}

static TtRequest *find_free_slot(TtHeader *header, int32_t pid) {
    for (TtRequest *slot = header->requests; slot < header->requests + TT_REQUESTS; slot++)
        if (!TT_READ(slot->pid) && __sync_bool_compare_and_swap(&slot->pid, 0, pid))
            return slot;
    return NULL;
}

static TtRequest *take_slot(TtHeader *header) {
    // Not tt_runtime.pid, which the child of a vfork shares with its parent.
    int32_t pid = tt_runtime.foreign ? tt_runtime.outer_pid : (int32_t)TT_SYSCALL(SYS_getpid);
    while (host_lives(header)) {
        uint32_t vacated = __atomic_load_n(&header->vacated, __ATOMIC_SEQ_CST);
        TtRequest *slot = find_free_slot(header, pid);
        if (slot)
            return slot;
        sleep_while(&header->vacated, vacated);
    }
    return NULL;
}

static void free_slot(TtHeader *header, TtRequest *slot) {
    slot->stage = TT_REQUEST_FILLING;
    TT_PUBLISH(slot->pid, 0);
    __atomic_add_fetch(&header->vacated, 1, __ATOMIC_SEQ_CST);
    TT_SYSCALL(SYS_futex, &header->vacated, FUTEX_WAKE, 1);
}

static bool await_answer(TtHeader *header, TtRequest *request) {
    TT_PUBLISH(request->stage, TT_REQUEST_ASKED);
    __atomic_add_fetch(&header->doorbell, 1, __ATOMIC_SEQ_CST);
    if (TT_SYSCALL(SYS_futex, &header->doorbell, FUTEX_WAKE, 1) < 0)
        TT_PUBLISH(header->rang_silently, 1);
    while (__atomic_load_n(&request->stage, __ATOMIC_ACQUIRE) == TT_REQUEST_ASKED) {
        if (!host_lives(header))
            return false;
        sleep_while(&request->stage, TT_REQUEST_ASKED);
    }
    return true;
}

bool tt_rpc_ask(TtRpcRequest *question) {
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
        request->module = question->module;
        tt_append(request->text, request->text + TT_TEXT_SIZE,
                  question->text ? question->text : "");
        answered = await_answer(header, request);
    }
    if (answered) {
        question->value = request->value;
        question->answer = request->answer;
        question->module = request->module;
        if (question->kind == TT_REQUEST_PLAN)
            __builtin_memcpy(question->reply, request->text, question->reply_size);
        else if (question->reply)
            tt_append(question->reply, question->reply + question->reply_size, request->text);
        free_slot(header, request);
    }
    tt_restore_signals(mask);
    return answered;
}
