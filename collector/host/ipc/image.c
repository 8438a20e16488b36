#include "collector/host/ipc/image.h"

#include "collector/host/process/task.h"

static guint hash_sample(gconstpointer data) {
    const TtStateSample *sample = data;
    return (guint)((sample->owner * 31 + sample->context) * 0x9E3779B97F4A7C15U >> 32);
}

static gboolean same_sample(gconstpointer a, gconstpointer b) {
    const TtStateSample *left = a, *right = b;
    return left->owner == right->owner && left->context == right->context;
}

TtImage *tt_image_new(void) {
    TtImage *image = g_atomic_rc_box_new0(TtImage);
    g_mutex_init(&image->lock);
    image->samples = g_hash_table_new_full(hash_sample, same_sample, g_free, NULL);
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
    g_mutex_clear(&image->lock);
    g_hash_table_unref(image->samples);
    g_hash_table_unref(image->baselines);
    g_hash_table_unref(image->usage);
}

void tt_image_unref(TtImage *image) {
    g_atomic_rc_box_release_full(image, clear_image);
}

void tt_image_add_sample(TtImage *image, guint64 owner, guint64 context, gint64 time) {
    TtStateSample wanted = {.owner = owner, .context = context};
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&image->lock);
    TtStateSample *sample = g_hash_table_lookup(image->samples, &wanted);
    if (!sample)
        g_hash_table_add(image->samples, sample = g_memdup2(&wanted, sizeof wanted));
    sample->time += time;
    sample->hits++;
}

GArray *tt_image_copy_samples(TtImage *image, gboolean forget) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&image->lock);
    GArray *copy =
        g_array_sized_new(FALSE, FALSE, sizeof(TtStateSample), g_hash_table_size(image->samples));
    GHashTableIter iterator;
    gpointer sample;
    for (g_hash_table_iter_init(&iterator, image->samples);
         g_hash_table_iter_next(&iterator, &sample, NULL);)
        g_array_append_vals(copy, sample, 1);
    if (forget)
        g_hash_table_remove_all(image->samples);
    return copy;
}

void tt_image_read_usage(TtImage *image, GPid tid) {
    TtTaskStatus status;
    if (image->pid <= 0 || tid <= 0 || !tt_task_status(image->pid, tid, &status))
        return;
    TtThreadUsage usage = {.user = (gint64)(status.user * 1e9),
                           .system = (gint64)(status.system * 1e9)};
    g_strlcpy(usage.name, status.name, sizeof usage.name);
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
