#include "collector/host/ipc/image.h"

#include "collector/host/process/task-files.h"
#include "collector/host/process/task.h"
#include "collector/protocol/counter.h"

TtImage *tt_image_new(void) {
    TtImage *image = g_atomic_rc_box_new0(TtImage);
    image->baselines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    image->usage = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return image;
}

TtImage *tt_image_ref(TtImage *image) {
    return g_atomic_rc_box_acquire(image);
}

static void clear_image(gpointer data) {
    TtImage *image = data;
    g_free(image->command);
    g_hash_table_unref(image->baselines);
    g_hash_table_unref(image->usage);
}

void tt_image_unref(TtImage *image) {
    g_atomic_rc_box_release_full(image, clear_image);
}

void tt_image_read_usage(const TtSegment *segment, TtImage *image, GPid tid) {
    TtTaskStatus status;
    if (image->pid <= 0 || tid <= 0 || !tt_task_status(image->pid, tid, &status))
        return;
    TtThreadUsage usage = {.user = (gint64)(status.user * 1e9),
                           .system = (gint64)(status.system * 1e9)};
    g_strlcpy(usage.name, status.name, sizeof usage.name);
    usage.read = tt_segment_now(segment);
    usage.was_running = status.state == 'R';
    TtTaskUsage exact;
    usage.running = tt_task_usage(tid, &exact) ? (gint64)exact.cpu_time : 0;
    if (usage.running <= 0)
        usage.running = usage.user + usage.system;
    // The two parts come in hundredths of a second, so they give only the proportion.
    double share = usage.system > 0 ? status.system / (status.user + status.system) : 0;
    usage.system = (gint64)((double)usage.running * share);
    usage.user = usage.running - usage.system;
    g_hash_table_insert(image->usage, GINT_TO_POINTER(tid), g_memdup2(&usage, sizeof usage));
}

TtSharedProcess *tt_image_process(const TtSegment *segment, const TtImage *image) {
    return tt_segment_at(segment, image->base, image->process, sizeof(TtSharedProcess));
}

// Each thread has a chunk of its own, which bounds a list that the program bent into a loop.
TtSharedThread *tt_image_next_thread(const TtSegment *segment, const TtImage *image,
                                     const TtSharedThread *thread, guint *seen) {
    const TtSharedProcess *process = tt_image_process(segment, image);
    if (!process || ++*seen > segment->chunk_count)
        return NULL;
    const void *next =
        __atomic_load_n(thread ? &thread->older : &process->threads, __ATOMIC_ACQUIRE);
    return tt_segment_lines_at(segment, image->base, next, sizeof *thread);
}

gint64 tt_image_counter_calls(const TtSegment *segment, const TtImage *image,
                              const TtSharedThread *thread, const TtCallCounter *counter) {
    guint32 slot = TT_FETCH(counter->slot);
    const guint64 *word =
        slot && slot <= __atomic_load_n(&thread->block_slots, __ATOMIC_ACQUIRE)
            ? tt_segment_slot_at(segment, image->base, TT_FETCH(thread->block), slot - 1)
            : NULL;
    return tt_counter_calls(TT_FETCH(counter->lately), TT_FETCH(counter->own),
                            word ? TT_FETCH(*word) : 0);
}

void tt_image_pause_counters(const TtSegment *segment, const TtImage *image, gboolean paused) {
    TtSharedProcess *process = tt_image_process(segment, image);
    if (!process || !__sync_bool_compare_and_swap(&process->counters_paused, !paused, paused))
        return;
    guint seen = 0;
    gsize left = segment->size / sizeof(TtCallCounter);
    for (TtSharedThread *thread = NULL;
         (thread = tt_image_next_thread(segment, image, thread, &seen));) {
        const void *next = __atomic_load_n(&thread->counters, __ATOMIC_ACQUIRE);
        for (TtCallCounter *counter;
             left > 0 && (counter = tt_segment_at(segment, image->base, next, sizeof *counter));
             left--) {
            gint64 calls = tt_image_counter_calls(segment, image, thread, counter);
            __atomic_add_fetch(&counter->paused, paused ? -calls : calls, __ATOMIC_RELAXED);
            next = TT_FETCH(counter->older);
        }
    }
}
