#include "collector/host/sample/event-queue.h"

// Events wait while a large program's symbols are read. Beyond this, samples are lost.
enum { MAX_WAITING_BYTES = 96 << 20 };

// Waking the worker costs more than unwinding a sample, so samples reach it in batches.
enum { BATCH_NANOSECONDS = 10000000 };

struct TtEventQueue {
    TtEventHandler handler;
    gpointer data;
    GThread *worker;
    GAsyncQueue *batches; // Of TtSourceEvent. An empty one is the last.
    gint waiting_bytes;   // Atomic.
    GArray *batch;
    gint64 due;
};

static gint size_of(const TtSourceEvent *event) {
    return (gint)(sizeof *event + event->state.stack_size);
}

static void clear_event(gpointer data) {
    TtSourceEvent *event = data;
    g_free(event->state.stack);
    g_free(event->state.kernel_stack);
    g_free(event->text);
    g_clear_pointer(&event->mappings, g_array_unref);
    g_clear_pointer(&event->stack_top, g_atomic_rc_box_release);
}

static GArray *new_batch(void) {
    GArray *batch = g_array_new(FALSE, FALSE, sizeof(TtSourceEvent));
    g_array_set_clear_func(batch, clear_event);
    return batch;
}

static gpointer work(gpointer data) {
    TtEventQueue *queue = data;
    for (;;) {
        g_autoptr(GArray) batch = g_async_queue_pop(queue->batches);
        if (batch->len == 0)
            return NULL;
        for (guint i = 0; i < batch->len; i++) {
            const TtSourceEvent *event = &g_array_index(batch, TtSourceEvent, i);
            queue->handler(event, queue->data);
            g_atomic_int_add(&queue->waiting_bytes, -size_of(event));
        }
    }
}

TtEventQueue *tt_event_queue_new(TtEventHandler handler, gpointer data) {
    TtEventQueue *queue = g_new(TtEventQueue, 1);
    *queue = (TtEventQueue){handler, data,
                            .batches = g_async_queue_new_full((GDestroyNotify)g_array_unref),
                            .batch = new_batch()};
    return queue;
}

void tt_event_queue_start(TtEventQueue *queue) {
    g_return_if_fail(!queue->worker);
    queue->worker = g_thread_new("unwinder", work, queue);
}

static void hand_over(TtEventQueue *queue) {
    g_async_queue_push(queue->batches, queue->batch);
    queue->batch = new_batch();
}

void tt_event_queue_free(TtEventQueue *queue) {
    if (queue->batch->len > 0)
        hand_over(queue);
    g_async_queue_push(queue->batches, queue->batch);
    if (queue->worker)
        g_thread_join(queue->worker);
    g_async_queue_unref(queue->batches);
    g_free(queue);
}

void tt_event_queue_push(TtEventQueue *queue, const TtSourceEvent *event) {
    TtSourceEvent copy = *event;
    if (copy.state.stack && g_atomic_int_get(&queue->waiting_bytes) > MAX_WAITING_BYTES) {
        clear_event(&copy);
        copy = (TtSourceEvent){TT_SOURCE_LOST, .time = copy.time, .amount = 1};
    }
    g_atomic_int_add(&queue->waiting_bytes, size_of(&copy));
    g_array_append_val(queue->batch, copy);
    // A mapping is urgent, because its file may be gone soon.
    if (copy.kind == TT_SOURCE_MAP)
        queue->due = 0;
    if (copy.kind == TT_SOURCE_TICK && copy.time >= queue->due) {
        queue->due = copy.time + BATCH_NANOSECONDS;
        hand_over(queue);
    }
}
