#include "collector/host/instrument/housekeeper.h"

enum {
    ROUND_US = 20000,
    // A process that starts asks many questions in a row, and each would wait for the lock. So the
    // work waits for a lull of LULL_US, but in each round for no more than PATIENCE_US in all.
    LULL_US = 250,
    PATIENCE_US = 5000,
    // Reading the threads' CPU times takes at most one part in this many of the time.
    USAGE_DUTY = 100,
};

struct TtHousekeeper {
    TtInstrument *instrument;
    GThread *thread;
    GMutex lock;
    GCond wake;
    gboolean stopping;
    guint32 rung;      // The doorbell, as last seen.
    gint64 patience;   // What is left of it in this round.
    gint64 next_usage; // When to read the threads' CPU times again.
};

// Returns whether to go on.
static gboolean sleep_until(TtHousekeeper *keeper, gint64 time) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&keeper->lock);
    while (!keeper->stopping && g_cond_wait_until(&keeper->wake, &keeper->lock, time))
        continue;
    return !keeper->stopping;
}

static GMutexLocker *lock_in_lull(TtHousekeeper *keeper) {
    const guint32 *doorbell = &keeper->instrument->segment.header->doorbell;
    for (; keeper->patience > 0 && keeper->rung != TT_FETCH(*doorbell);
         keeper->patience -= LULL_US) {
        keeper->rung = TT_FETCH(*doorbell);
        g_usleep(LULL_US);
    }
    return g_mutex_locker_new(&keeper->instrument->lock);
}

static gboolean clear_away_one(TtHousekeeper *keeper) {
    TtInstrument *instrument = keeper->instrument;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock_in_lull(keeper);
    gint64 now = g_get_monotonic_time();
    gint64 sampled =
        instrument->sampler ? CLAMP(tt_sampler_progress(instrument->sampler), 0, now) : now;
    tt_crash_reader_collect(instrument->crashes, instrument->segment.header);
    return tt_snapshot_reader_clear_away(&instrument->reader,
                                         tt_segment_time_at(&instrument->segment, sampled));
}

// If the program is killed, these tell how long the threads had been waiting.
static void note_usage(TtHousekeeper *keeper) {
    TtInstrument *instrument = keeper->instrument;
    if (g_get_monotonic_time() < keeper->next_usage ||
        TT_FETCH(instrument->segment.header->has_untimed_calls))
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock_in_lull(keeper);
    gint64 start = g_get_monotonic_time();
    tt_snapshot_reader_note_usage(&instrument->reader);
    keeper->next_usage = start + (g_get_monotonic_time() - start) * USAGE_DUTY;
}

// Returns when the next are due.
static gint64 take_readings(TtHousekeeper *keeper) {
    TtInstrument *instrument = keeper->instrument;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock_in_lull(keeper);
    gint64 wait =
        tt_snapshot_reader_take_readings(&instrument->reader, instrument->sampler != NULL);
    return g_get_monotonic_time() + MIN(wait / 1000 + 1, ROUND_US);
}

static gpointer run(gpointer data) {
    TtHousekeeper *keeper = data;
    for (gint64 round = 0, readings = 0; sleep_until(keeper, MIN(round, readings));) {
        gint64 now = g_get_monotonic_time();
        if (now >= round) {
            keeper->patience = PATIENCE_US;
            round = now + ROUND_US;
            gboolean has_more = TRUE;
            while (has_more && g_get_monotonic_time() < round)
                has_more = clear_away_one(keeper);
            note_usage(keeper);
        }
        if (g_get_monotonic_time() >= readings)
            readings = take_readings(keeper);
    }
    return NULL;
}

TtHousekeeper *tt_housekeeper_start(TtInstrument *instrument) {
    TtHousekeeper *keeper = g_new0(TtHousekeeper, 1);
    keeper->instrument = instrument;
    g_mutex_init(&keeper->lock);
    g_cond_init(&keeper->wake);
    keeper->thread = g_thread_new("housekeeper", run, keeper);
    return keeper;
}

void tt_housekeeper_stop(TtHousekeeper *keeper) {
    g_mutex_lock(&keeper->lock);
    keeper->stopping = TRUE;
    g_cond_signal(&keeper->wake);
    g_mutex_unlock(&keeper->lock);
    g_thread_join(keeper->thread);
    g_cond_clear(&keeper->wake);
    g_mutex_clear(&keeper->lock);
    g_free(keeper);
}
