#include "collector/host/sample/thread-account.h"

enum {
    // By chance a sample may stand for much more than was expected, though hardly for this many
    // periods more, and on a busy machine for a few times as much.
    MOST_EXTRA_PERIODS = 16,
    MOST_FACTOR = 4,
    // Time without any sample waits for one, up to this many periods.
    MOST_OWED_PERIODS = 256,
    DOUBTFUL_DIVISOR = 8, // A doubtful sample has a say only where there are few others.
    ROUNDING_NANOSECONDS = 1000,
};

// Time that the clocks have shown and no sample has taken, and the part of it that was not paused.
typedef struct {
    gint64 time;
    double measured;
} Debt;

struct TtThreadAccount {
    TtSampleTotals *totals;
    TtFindRow find_row;
    gpointer data;
    GArray *samples, *waits; // TtAccountEntry.
    Debt running, ready, blocked;
    TtClockMark settled;
    gint64 ran, sampled; // Its running time so far, and the part of it that samples have taken.

    gboolean is_waiting;
    TtAccountEntry wait;
    gint64 wait_since, wait_paid; // What has been paid is before `wait_since`.
    TtClockMark wait_mark;
};

static void clear_entry(gpointer data) {
    g_clear_pointer(&((TtAccountEntry *)data)->path, g_array_unref);
    g_clear_pointer(&((TtAccountEntry *)data)->logged, tt_logged_wait_close);
}

static GArray *new_entries(void) {
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(TtAccountEntry));
    g_array_set_clear_func(entries, clear_entry);
    return entries;
}

TtThreadAccount *tt_thread_account_new(TtSampleTotals *totals, TtFindRow find_row, gpointer data) {
    TtThreadAccount *account = g_new(TtThreadAccount, 1);
    *account = (TtThreadAccount){totals,        find_row,      data,
                                 new_entries(), new_entries(), .settled = totals->now};
    return account;
}

static void set_waiting(TtThreadAccount *account, gboolean waiting) {
    TtSampleTotals *totals = account->totals;
    if (account->is_waiting && account->wait.path) {
        totals->open_waits--;
        totals->open_since -= account->wait_mark.measured;
    }
    account->is_waiting = waiting;
    account->wait_mark = totals->now;
    if (waiting && account->wait.path) {
        totals->open_waits++;
        totals->open_since += account->wait_mark.measured;
    }
}

void tt_thread_account_free(TtThreadAccount *account) {
    set_waiting(account, FALSE);
    clear_entry(&account->wait);
    g_array_unref(account->samples);
    g_array_unref(account->waits);
    g_free(account);
}

TtId tt_thread_account_row(TtThreadAccount *account) {
    return account->find_row(account->data);
}

// `otherwise` is for a span in which no tick came.
static double measured_since(const TtSampleTotals *totals, TtClockMark mark, double otherwise) {
    gint64 span = totals->now.time - mark.time;
    gint64 measured = totals->now.measured - MAX(mark.measured, totals->reset.measured);
    return span > 0 ? (double)measured / (double)span : otherwise;
}

static void pay(TtThreadAccount *account, const TtAccountEntry *entry, gint64 running,
                gint64 waiting) {
    TtSampleTotals *totals = account->totals;
    TtSampleExtent *extent = &totals->extent;
    running = (gint64)((double)MAX(running, 0) * entry->measured);
    waiting = (gint64)((double)MAX(waiting, 0) * entry->measured);
    if (!entry->path) {
        extent->overhead += running + waiting;
        tt_wait_log_pay_overhead(totals->waits, entry->time, running + waiting);
    }
    if (!entry->path || running + waiting == 0)
        return;
    // A sample stands for the time that leads up to it.
    gint64 end = entry->time - totals->reset.time;
    TtInterval when = {end - MAX(entry->length, running + waiting), end};
    TtId row = tt_thread_account_row(account);
    tt_sample_tree_add(totals->tree, row, entry->path, running, waiting, when);
    tt_wait_log_pay(totals->waits,
                    &(TtWaitPayment){row, entry->path, entry->logged, when.from, when.to, running,
                                     waiting, entry->length, entry->count == 0 && running == 0});
    extent->running += running;
    extent->waiting += waiting;
    totals->cut += entry->cut ? running : 0;
    if (entry->count == 0) {
        extent->thinly_sampled += running;
        return;
    }
    account->sampled += running;
    double count = MAX(entry->count * entry->measured, 1);
    *(running ? &extent->running_samples : &extent->waiting_samples) += (gint64)count;
    extent->running_squares += (double)running * (double)running / count;
    extent->waiting_squares += (double)waiting * (double)waiting / count;
}

static void pay_bucket(TtThreadAccount *account, TtCodeBucket bucket, double running,
                       double waiting) {
    TtStackFrame frame = {.function = tt_symbolizer_bucket(account->totals->symbolizer, bucket)};
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof frame);
    g_array_append_val(path, frame);
    gint64 now = account->totals->now.time;
    gint64 length = now - account->settled.time;
    pay(account, &(TtAccountEntry){path, .length = length, .measured = 1, .time = now},
        (gint64)running, (gint64)waiting);
    account->totals->unsampled += bucket == TT_BUCKET_UNSAMPLED ? MAX((gint64)running, 0) : 0;
}

void tt_thread_account_add_sample(TtThreadAccount *account, const TtAccountEntry *entry) {
    TtAccountEntry sample = *entry;
    for (guint i = 0; i < sample.doubts; i++)
        sample.expected = sample.expected / DOUBTFUL_DIVISOR + 1;
    g_array_append_val(account->samples, sample);
}

void tt_thread_account_begin_wait(TtThreadAccount *account, const TtAccountEntry *entry,
                                  gint64 since) {
    tt_thread_account_end_wait(account, since);
    account->wait = *entry;
    account->wait_since = since;
    account->wait_paid = 0;
    set_waiting(account, TRUE);
}

// The wait under way, up to `end`. The result shares its path.
static TtAccountEntry measure_wait(const TtThreadAccount *account, gint64 end) {
    const TtSampleTotals *totals = account->totals;
    TtAccountEntry entry = account->wait;
    gint64 length = MAX(end - account->wait_since, 1);
    gint64 after_reset = end - MAX(account->wait_since, totals->reset.time);
    entry.length = length;
    entry.time = end;
    entry.expected = account->wait_paid ? length : MAX(length, account->wait.expected);
    entry.count =
        (double)entry.expected / (double)MAX(MIN(account->wait.expected, totals->period), 1);
    entry.measured = measured_since(totals, account->wait_mark, account->wait.measured) *
                     CLAMP((double)after_reset / (double)length, 0, 1);
    return entry;
}

void tt_thread_account_end_wait(TtThreadAccount *account, gint64 time) {
    if (!account->is_waiting)
        return;
    TtAccountEntry entry = measure_wait(account, time);
    g_array_append_val(account->waits, entry);
    account->blocked.time -= account->wait_paid;
    account->blocked.measured -= (double)account->wait_paid * entry.measured;
    set_waiting(account, FALSE);
    account->wait.path = NULL;
    account->wait.logged = NULL;
}

void tt_thread_account_catch_up(TtThreadAccount *account) {
    gint64 now = account->totals->now.time, length = now - account->wait_since;
    if (!account->is_waiting || length <= 0)
        return;
    TtAccountEntry entry = measure_wait(account, now);
    pay(account, &entry, 0, length);
    account->wait_paid += length;
    account->wait_since = now;
    set_waiting(account, TRUE);
}

static void owe(Debt *debt, gint64 time, double measured) {
    debt->time += time;
    debt->measured += (double)time * measured;
}

// Clears the debt, and returns the part of it that was not paused.
static double take(Debt *debt) {
    double measured = debt->measured;
    *debt = (Debt){0};
    return measured;
}

static gint64 most_for(const TtThreadAccount *account, const GArray *entries, gint64 expected) {
    return MOST_FACTOR * expected + MOST_EXTRA_PERIODS * account->totals->period * entries->len;
}

// A debt below 0 comes of clocks that were read late, and is kept. So is a small one that has only
// doubtful samples, in the hope of a better one.
static void divide_running(TtThreadAccount *account, gboolean last) {
    GArray *samples = account->samples;
    gint64 expected = 0, ready = 0, owed = account->running.time,
           in_line = MAX(account->ready.time, 0);
    gboolean are_doubtful = samples->len > 0;
    for (guint i = 0; i < samples->len; i++) {
        const TtAccountEntry *entry = &g_array_index(samples, TtAccountEntry, i);
        expected += entry->expected;
        ready += entry->ready;
        are_doubtful &= entry->doubts > 0;
    }
    if (are_doubtful && !last && owed + in_line < MOST_EXTRA_PERIODS * account->totals->period)
        return;
    double covered =
        owed > 0 ? (double)MIN(owed, most_for(account, samples, expected)) / (double)owed : 0;
    // Time spent waiting for a processor, with no sample after it, is shared like the running time.
    double spread = (double)MAX(in_line - ready, 0);
    for (guint i = 0; covered > 0 && i < samples->len; i++) {
        const TtAccountEntry *entry = &g_array_index(samples, TtAccountEntry, i);
        double share = (double)entry->expected / (double)MAX(expected, 1);
        double waited = spread * share +
                        ((double)in_line - spread) * (double)entry->ready / (double)MAX(ready, 1);
        pay(account, entry, (gint64)((double)owed * share * covered), (gint64)(waited * covered));
    }
    g_array_set_size(samples, 0);
    if (covered == 0 && !last && owed + in_line < MOST_OWED_PERIODS * account->totals->period)
        return;
    double running = take(&account->running), waiting = in_line ? take(&account->ready) : 0;
    pay_bucket(account, TT_BUCKET_UNSAMPLED, running * (1 - covered), waiting * (1 - covered));
}

// Each wait gets its own length. The rest is that of the waits which no tick hit, so it goes to
// those which were short enough to be missed, or else waits for one of them.
static void divide_waiting(TtThreadAccount *account, gboolean last) {
    const gint64 period = account->totals->period;
    GArray *waits = account->waits;
    Debt *debt = &account->blocked;
    gint64 lengths = 0, expected = 0;
    for (guint i = 0; i < waits->len; i++) {
        lengths += g_array_index(waits, TtAccountEntry, i).length;
        expected += g_array_index(waits, TtAccountEntry, i).expected;
    }
    gint64 rest = debt->time - lengths, missed = expected - lengths;
    gboolean is_kept = missed == 0 && !last && rest > 0 && rest < MOST_EXTRA_PERIODS * period;
    gint64 given = is_kept ? 0 : MIN(rest, most_for(account, waits, missed));
    for (guint i = 0; i < waits->len; i++) {
        const TtAccountEntry *entry = &g_array_index(waits, TtAccountEntry, i);
        double share = missed > 0 && given > 0
                           ? (double)(entry->expected - entry->length) / (double)missed
                           : (double)entry->length / (double)lengths;
        gint64 time = MAX(entry->length + (gint64)((double)given * share), 0);
        pay(account, entry, 0, time);
        owe(debt, -time, entry->measured);
    }
    gint64 most_kept = waits->len ? MOST_EXTRA_PERIODS : MOST_OWED_PERIODS;
    g_array_set_size(waits, 0);
    debt->measured = CLAMP(debt->measured, MIN(debt->time, 0), MAX(debt->time, 0));
    if (debt->time > (last ? ROUNDING_NANOSECONDS : most_kept * period))
        pay_bucket(account, TT_BUCKET_UNSAMPLED, 0, take(debt));
}

static void divide_all(TtThreadAccount *account, gboolean last) {
    divide_running(account, last);
    divide_waiting(account, last);
}

gint64 tt_thread_account_settle(TtThreadAccount *account, const TtThreadTimes *times,
                                double *kernel_share) {
    TtSampleTotals *totals = account->totals;
    double expected = 0, in_kernel = 0, sampled = 0;
    for (guint i = 0; i < account->samples->len; i++) {
        const TtAccountEntry *entry = &g_array_index(account->samples, TtAccountEntry, i);
        expected += (double)entry->expected;
        in_kernel += entry->in_kernel ? (double)entry->expected : 0;
        sampled += entry->measured * (double)entry->expected;
    }
    double measured = measured_since(totals, account->settled, totals->is_measuring);
    double active = expected > 0 ? sampled / expected : measured;
    *kernel_share = expected > 0 ? in_kernel / expected : 0;
    account->ran += times->running;
    owe(&account->running, times->running, active);
    owe(&account->ready, times->ready, active);
    owe(&account->blocked, times->blocked, measured);
    totals->extent.overhead += (gint64)((double)times->stopped * active);
    if (times->kernel > 0)
        pay_bucket(account, TT_BUCKET_KERNEL, (double)times->kernel * active, 0);
    divide_all(account, FALSE);
    account->settled = totals->now;
    return (gint64)((double)(times->running + times->kernel) * active);
}

void tt_thread_account_add_unsampled(TtThreadAccount *account, double running) {
    account->settled = account->totals->reset;
    pay_bucket(account, TT_BUCKET_UNSAMPLED, running, 0);
}

void tt_thread_account_close(TtThreadAccount *account) {
    divide_all(account, TRUE);
    if (account->ran < TT_SHORT_LIFE_NANOSECONDS)
        account->totals->extent.thinly_sampled += account->sampled;
    account->ran = account->sampled = 0;
}

void tt_thread_account_forget(TtThreadAccount *account) {
    GArray *lists[] = {account->samples, account->waits};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        for (guint j = 0; j < lists[i]->len; j++)
            g_array_index(lists[i], TtAccountEntry, j).measured = 0;
    account->running.measured = account->ready.measured = account->blocked.measured = 0;
    account->wait.measured = 0;
    account->sampled = 0;
}
