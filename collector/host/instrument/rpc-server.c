#include "collector/host/instrument/rpc-server.h"

#include "collector/host/instrument/rpc-replies.h"
#include "collector/host/process/task.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CHORES_EVERY_US = 20000,
    // After a question from a runtime that cannot ring, more are likely to follow.
    LISTEN_EVERY_US = 50,
    LISTEN_FOR_US = 100000,
};

struct TtRpcServer {
    TtInstrument *instrument;
    GThread *thread;
    gboolean stopping;
    struct robust_list_head robust;
    struct robust_list entry;
};

static void take_back(TtRequest *slot, GPid pid) {
    slot->stage = TT_REQUEST_FILLING;
    __atomic_compare_exchange_n(&slot->pid, &pid, 0, FALSE, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

// An exec ends the other threads, whatever they had asked.
static void take_back_from_earlier_image(TtHeader *header, const TtRequest *start) {
    for (TtRequest *slot = header->requests; slot < header->requests + TT_REQUESTS; slot++)
        if (start->pid > 0 && TT_FETCH(slot->pid) == start->pid &&
            TT_FETCH(slot->stage) == TT_REQUEST_ANSWERED && slot->serial != start->serial)
            take_back(slot, start->pid);
}

static void wake_all_waiters(TtHeader *header) {
    __atomic_add_fetch(&header->vacated, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &header->vacated, FUTEX_WAKE, G_MAXINT);
}

// A process that was killed during a request may stay a zombie, as its parent may be waiting for
// that very slot. The waiter that a runtime wakes may have been killed, and a sandboxed runtime
// wakes none.
static void take_back_from_ended(TtHeader *header) {
    gboolean any_free = FALSE;
    for (TtRequest *slot = header->requests; slot < header->requests + TT_REQUESTS; slot++) {
        GPid pid = __atomic_load_n(&slot->pid, __ATOMIC_ACQUIRE);
        if (pid > 0 && TT_FETCH(slot->stage) != TT_REQUEST_ASKED && tt_process_has_ended(pid) &&
            TT_FETCH(slot->pid) == pid && TT_FETCH(slot->stage) != TT_REQUEST_ASKED)
            take_back(slot, pid);
        any_free |= !TT_FETCH(slot->pid);
    }
    if (any_free)
        wake_all_waiters(header);
}

static void serve(TtRpcServer *service, TtRequest *slot) {
    TtRequest request = *slot;
    if (request.kind == TT_REQUEST_START)
        take_back_from_earlier_image(service->instrument->segment.header, &request);
    tt_rpc_reply(service->instrument, &request);
    slot->value = request.value;
    slot->answer = request.answer;
    slot->module = request.module;
    memcpy(slot->text, request.text, sizeof slot->text);
    __atomic_store_n(&slot->stage, TT_REQUEST_ANSWERED, __ATOMIC_RELEASE);
    syscall(SYS_futex, &slot->stage, FUTEX_WAKE, 1);
}

// Puts the header's `host` word on this thread's robust list, so that the kernel clears the id in
// it when the thread ends, however it does. The list itself stays out of the program's reach.
static void sign_in(TtRpcServer *service, TtHeader *header) {
    service->robust.list.next = &service->entry;
    service->entry.next = &service->robust.list;
    service->robust.futex_offset = (long)((guintptr)&header->host - (guintptr)&service->entry);
    syscall(SYS_set_robust_list, &service->robust, sizeof service->robust);
    __atomic_store_n(&header->host, (guint32)gettid(), __ATOMIC_RELEASE);
}

static gpointer run(gpointer data) {
    TtRpcServer *service = data;
    TtHeader *header = service->instrument->segment.header;
    sign_in(service, header);
    for (gint64 chores = 0, listening = 0; !g_atomic_int_get(&service->stopping);) {
        guint32 rung = __atomic_load_n(&header->doorbell, __ATOMIC_SEQ_CST);
        for (int i = 0; i < TT_REQUESTS; i++)
            if (__atomic_load_n(&header->requests[i].stage, __ATOMIC_ACQUIRE) == TT_REQUEST_ASKED)
                serve(service, &header->requests[i]);
        if (g_get_monotonic_time() >= chores) {
            take_back_from_ended(header);
            chores = g_get_monotonic_time() + CHORES_EVERY_US;
        }
        if (__atomic_exchange_n(&header->rang_silently, 0, __ATOMIC_RELAXED))
            listening = g_get_monotonic_time() + LISTEN_FOR_US;
        gint64 now = g_get_monotonic_time();
        long pause = now < listening ? LISTEN_EVERY_US : MAX(chores - now, 1);
        syscall(SYS_futex, &header->doorbell, FUTEX_WAIT, rung,
                &(struct timespec){.tv_nsec = pause * 1000});
    }
    __atomic_store_n(&header->host, 0, __ATOMIC_RELEASE);
    wake_all_waiters(header);
    for (int i = 0; i < TT_REQUESTS; i++)
        syscall(SYS_futex, &header->requests[i].stage, FUTEX_WAKE, 1);
    return NULL;
}

TtRpcServer *tt_rpc_server_start(TtInstrument *instrument) {
    TtRpcServer *service = g_new0(TtRpcServer, 1);
    service->instrument = instrument;
    service->thread = g_thread_new("service", run, service);
    while (!__atomic_load_n(&instrument->segment.header->host, __ATOMIC_ACQUIRE))
        g_usleep(20);
    return service;
}

void tt_rpc_server_stop(TtRpcServer *service) {
    guint32 *doorbell = &service->instrument->segment.header->doorbell;
    g_atomic_int_set(&service->stopping, TRUE);
    __atomic_add_fetch(doorbell, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, doorbell, FUTEX_WAKE, 1);
    g_thread_join(service->thread);
    g_free(service);
}
