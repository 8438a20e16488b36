#include "collector/host/ipc/repeats.h"

#include "data/model/command-line.h"
#include "data/util/hash.h"

enum { HUGE_CODE = 8 << 20 };

struct TtRepeats {
    GMutex lock;
    GPtrArray *running; // The images of huge programs, until they are seen to have ended.
    GHashTable *ended;  // A set of the names of the programs of those that have.
};

TtRepeats *tt_repeats_new(void) {
    TtRepeats *repeats = g_new(TtRepeats, 1);
    repeats->running = g_ptr_array_new_with_free_func((GDestroyNotify)tt_image_unref);
    repeats->ended = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    g_mutex_init(&repeats->lock);
    return repeats;
}

void tt_repeats_free(TtRepeats *repeats) {
    g_ptr_array_unref(repeats->running);
    g_hash_table_unref(repeats->ended);
    g_mutex_clear(&repeats->lock);
    g_free(repeats);
}

void tt_repeats_add_image(TtRepeats *repeats, TtImage *image) {
    g_mutex_lock(&repeats->lock);
    for (guint i = repeats->running->len; i-- > 0;) {
        const TtImage *earlier = repeats->running->pdata[i];
        if (!__atomic_load_n(&earlier->ended, __ATOMIC_ACQUIRE))
            continue;
        g_hash_table_add(repeats->ended, tt_process_first_word(earlier->command));
        g_ptr_array_remove_index_fast(repeats->running, i);
    }
    g_mutex_unlock(&repeats->lock);
    image->is_repeat = tt_repeats_include(repeats, image->command);
    if (image->is_repeat)
        g_debug("Process %d is a repeat of a huge program, so it skips the timers", image->pid);
}

void tt_repeats_add_module(TtRepeats *repeats, TtImage *image, guint64 code_size) {
    g_autofree char *name = tt_process_first_word(image->command);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&repeats->lock);
    if (code_size >= HUGE_CODE && name && !image->is_repeat &&
        !g_ptr_array_find(repeats->running, image, NULL))
        g_ptr_array_add(repeats->running, tt_image_ref(image));
}

gboolean tt_repeats_include(TtRepeats *repeats, const char *command) {
    g_autofree char *name = tt_process_first_word(command);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&repeats->lock);
    return name && g_hash_table_contains(repeats->ended, name);
}
