#include "collector/host/ipc/image.h"

#include "collector/host/process/task-files.h"
#include "collector/host/process/task.h"
#include "collector/protocol/counter.h"

TtImage *tt_image_new(void) {
    TtImage *image = g_atomic_rc_box_new0(TtImage);
    image->baselines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    image->page_baselines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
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
    g_hash_table_unref(image->page_baselines);
    g_hash_table_unref(image->usage);
    tt_loaded_modules_clear(&image->loaded);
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

// The records are too many to remember, so `mark` finds a loop, by moving on at each power of two.
void *tt_list_walk_next(TtListWalk *walk) {
    const void *address = walk->address = walk->next;
    char *record = tt_segment_at(walk->segment, walk->image->base, address, walk->size);
    if (address == walk->end || !record || (guintptr)record % walk->alignment ||
        address == walk->mark) {
        walk->is_broken = address != walk->end;
        return NULL;
    }
    walk->steps++;
    walk->mark = walk->steps & (walk->steps - 1) ? walk->mark : address;
    walk->next = TT_FETCH(*(const void **)(record + walk->link));
    return record;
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

// Copies the record too. NULL if it makes no sense.
static TtPageSlot *slots_of(const TtSegment *segment, const TtImage *image, const void *address,
                            TtSlotPage *page) {
    if (!tt_segment_fetch(segment, image->base, address, page, sizeof *page) ||
        page->count - 1 >= TT_PAGE_SLOTS ||
        !tt_segment_slot_at(segment, image->base, page->slots, page->count - 1))
        return NULL;
    return (TtPageSlot *)tt_segment_slot_at(segment, image->base, page->slots, 0);
}

// A slot whose `paused` is below 0 has yet to hear that the pause is over.
gboolean tt_image_read_page(const TtSegment *segment, const TtImage *image, const void *address,
                            TtPageCopy *copy) {
    TtSlotPage page;
    const TtPageSlot *live = slots_of(segment, image, address, &page);
    if (!live)
        return FALSE;
    gboolean is_paused = TT_FETCH(tt_image_process(segment, image)->counters_paused);
    const TtPageCopy *before = g_hash_table_lookup(image->page_baselines, address);
    *copy = (TtPageCopy){.plan = page.plan, .first = page.first};
    for (guint i = 0; i < page.count; i++) {
        TtPageSlot slot;
        __atomic_load(&live[i], &slot, __ATOMIC_RELAXED);
        if (slot.countdown == -TT_PAGE_GRANT)
            continue;
        gint64 calls = is_paused || slot.paused < 0 ? 0 : tt_page_slot_calls(slot);
        calls -= (gint64)slot.paused + (before ? before->calls[i] : 0);
        copy->calls[i] = (guint32)CLAMP(calls, 0, TT_PAGE_GRANT);
    }
    return TRUE;
}

void tt_image_reset_page(TtImage *image, const void *address, const TtPageCopy *copy) {
    TtPageCopy *before = g_hash_table_lookup(image->page_baselines, address);
    if (!before)
        g_hash_table_insert(image->page_baselines, (gpointer)address,
                            g_memdup2(copy, sizeof *copy));
    for (guint i = 0; before && i < TT_PAGE_SLOTS; i++)
        before->calls[i] += copy->calls[i];
}

// `left` bounds the work, where the program has made its threads share a list.
static void pause_thread(const TtSegment *segment, const TtImage *image,
                         const TtSharedThread *thread, gboolean paused, gssize *left) {
    TtListWalk list = TT_LIST_WALK(segment, image, thread->counters);
    for (TtCallCounter *counter; *left > 0 && (counter = tt_list_walk_next(&list));
         *left -= (gssize)sizeof *counter) {
        guint64 calls = (guint64)tt_image_counter_calls(segment, image, thread, counter);
        __atomic_add_fetch(&counter->paused, (gint64)(paused ? -calls : calls), __ATOMIC_RELAXED);
    }
    for (list = TT_LIST_WALK(segment, image, thread->pages); *left > 0 && tt_list_walk_next(&list);
         *left -= (gssize)sizeof(TtPageSlot[TT_PAGE_SLOTS])) {
        TtSlotPage page;
        TtPageSlot *slots = slots_of(segment, image, list.address, &page);
        if (slots)
            tt_page_slots_set_paused(slots, page.count, paused);
    }
}

void tt_image_pause_counters(const TtSegment *segment, const TtImage *image, gboolean paused) {
    TtSharedProcess *process = tt_image_process(segment, image);
    if (!process || !__sync_bool_compare_and_swap(&process->counters_paused, !paused, paused))
        return;
    guint seen = 0;
    gssize left = (gssize)segment->size;
    for (TtSharedThread *thread = NULL;
         (thread = tt_image_next_thread(segment, image, thread, &seen));)
        pause_thread(segment, image, thread, paused, &left);
}
