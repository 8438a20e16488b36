#include "collector/host/sample/sources/image-watch.h"

#include "collector/library/cycles.h"

// Reading a process's mappings takes at most this fraction of the time.
enum { MAPS_COST_DIVISOR = 100 };

void tt_image_watch_clear(TtImageWatch *watch) {
    g_clear_pointer(&watch->mappings, g_array_unref);
}

static guint hash_code(const GArray *mappings) {
    guint hash = 0;
    for (guint i = 0; i < mappings->len; i++) {
        const TtMapping *mapping = &g_array_index(mappings, TtMapping, i);
        if (mapping->executable)
            hash = hash * 31 + g_str_hash(mapping->path) + (guint)mapping->inode * 7 +
                   (guint)(mapping->start >> 12) * 3 + (guint)(mapping->end >> 12);
    }
    return hash;
}

static void report_exec(TtImageWatch *watch, TtThreadList *list, TtFollowedThread *thread,
                        guint image) {
    const TtFollowedProcess *parent = tt_thread_list_find_process(list, thread->process->parent);
    TtTaskStatus status;
    gboolean is_copy =
        !watch->mappings && parent && image && image == tt_task_image_hash(parent->pid);
    watch->image_hash = image;
    watch->code_hash = 0;
    if (!is_copy && tt_task_status(thread->process->pid, thread->process->pid, &status))
        tt_thread_list_exec(list, thread, g_strdup(status.name));
}

static void read_mappings(TtImageWatch *watch, TtThreadList *list, TtFollowedThread *thread) {
    guint64 start = tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID);
    GArray *mappings = tt_mappings_read(thread->tid);
    gint64 cost = (gint64)(tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID) - start);
    guint hash = hash_code(mappings);
    // Where the code has just changed, more change is likely.
    watch->fresh_until = hash == watch->code_hash ? tt_source_now() + MAPS_COST_DIVISOR * cost : 0;
    if (hash != watch->code_hash && mappings->len > 0)
        tt_thread_list_submit(list, thread,
                              (TtSourceEvent){TT_SOURCE_MAP, .mappings = g_array_ref(mappings)});
    watch->code_hash = hash;
    tt_image_watch_clear(watch);
    watch->mappings = mappings;
}

// The hash is 0 in the midst of an exec, and for a process that this user may not look into.
static void update(TtImageWatch *watch, TtThreadList *list, TtFollowedThread *thread,
                   gboolean in_any_case) {
    guint image = tt_task_image_hash(thread->tid);
    gboolean executed =
        image ? image != watch->image_hash
              : (watch->image_hash || !watch->mappings) && tt_task_is_private(thread->tid);
    if (executed)
        report_exec(watch, list, thread, image);
    if (executed || (image && in_any_case))
        read_mappings(watch, list, thread);
}

void tt_image_watch_refresh(TtImageWatch *watch, TtThreadList *list, TtFollowedThread *thread,
                            gint64 now) {
    if (now - watch->checked < list->tick / 2)
        return;
    watch->checked = now;
    update(watch, list, thread, now >= watch->fresh_until);
}

void tt_image_watch_check_sample(TtImageWatch *watch, TtThreadList *list, TtFollowedThread *thread,
                                 const TtThreadState *state) {
    const TtMapping *mapping =
        watch->mappings ? tt_mappings_find(watch->mappings, state->pc) : NULL;
    if (!mapping || !mapping->executable)
        update(watch, list, thread, TRUE);
}

void tt_image_watch_check_wait(TtImageWatch *watch, TtThreadList *list, TtFollowedThread *thread,
                               gint64 now) {
    TtTaskReport report;
    if (watch->measured == now || !tt_task_report(thread->tid, &report))
        return;
    watch->measured = now;
    if (report.code_size != watch->code_size)
        update(watch, list, thread, TRUE);
    watch->code_size = report.code_size;
}
