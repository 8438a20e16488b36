#include "collector/host/sample/profile.h"

#include "collector/host/sample/process-set.h"
#include "collector/host/sample/stacks/call-path.h"
#include "collector/host/sample/stacks/kernel-frames.h"

#include <glib/gi18n.h>

// A gap in the samples deserves a warning once it is this many periods, and this share of the time.
enum { NOTABLE_PERIODS = 25 };
#define NOTABLE_CUT 0.02
#define NOTABLE_UNSAMPLED 0.1

// A late tick is cut into at most this many slices, to see which of them were paused.
enum { MOST_SLICES = 64 };

enum { DEEP_STACK = 16 << 10, BEHIND_NANOSECONDS = 100000000 };

struct TtProfile {
    TtSamplerHost host;
    guint max_paths;

    GMutex lock; // Guards the rest, and is held while symbols are read.
    TtModuleSet *modules;
    TtStackWalker walker;
    TtWalkedStack stack;
    TtKernelFrames *kernel;
    TtSampleTotals totals;
    TtProcessSet *processes;
    gint64 lost;
    gboolean closed;

    GMutex brief_lock; // Guards these, and is never held for long.
    TtSampleExtent extent;
    gint64 progress;
    gboolean paused;  // Before the first of `switches`.
    GArray *switches; // The times of the pauses and resumptions that events may still precede.
};

static TtId find_thread_row(GPid pid, GPid tid, gpointer profile) {
    return tt_thread_account_row(tt_process_set_account(((TtProfile *)profile)->processes,
                                                        &(TtSourceEvent){.pid = pid, .tid = tid}));
}

static gint64 find_beginning(const TtSamplerHost *host) {
    return tt_source_now() - (host->elapsed ? host->elapsed(host->data) : 0);
}

TtProfile *tt_profile_new(const TtRecordOptions *options, const TtSamplerHost *host, gint64 period,
                          GError **error) {
    TtModuleSet *modules = tt_module_set_new(options, error);
    if (!modules)
        return NULL;
    TtProfile *profile = g_new0(TtProfile, 1);
    TtSymbolizer *symbolizer = tt_symbolizer_new(modules, options);
    TtClockMark now = {.time = find_beginning(host)};
    g_mutex_init(&profile->lock);
    g_mutex_init(&profile->brief_lock);
    profile->host = *host;
    profile->max_paths = options->max_paths ? options->max_paths : TT_DEFAULT_MAX_PATHS;
    profile->modules = modules;
    profile->walker = (TtStackWalker){symbolizer, tt_call_links_new(symbolizer, options),
                                      tt_stack_pages_new(), &profile->host};
    profile->kernel = tt_kernel_frames_new(symbolizer);
    profile->stack.frames = g_array_new(FALSE, FALSE, sizeof(TtWalkedFrame));
    profile->totals = (TtSampleTotals){symbolizer,
                                       period,
                                       now,
                                       now,
                                       !options->start_paused,
                                       .tree = tt_sample_tree_new(symbolizer, profile->max_paths)};
    profile->totals.waits = tt_wait_log_new(now.time, find_thread_row, profile);
    profile->processes = tt_process_set_new(&profile->host, modules, &profile->totals);
    profile->paused = options->start_paused;
    profile->switches = g_array_new(FALSE, FALSE, sizeof(gint64));
    return profile;
}

void tt_profile_free(TtProfile *profile) {
    tt_process_set_free(profile->processes);
    tt_wait_log_free(profile->totals.waits);
    tt_sample_tree_free(profile->totals.tree);
    tt_kernel_frames_free(profile->kernel);
    tt_stack_pages_free(profile->walker.pages);
    tt_call_links_free(profile->walker.links);
    tt_symbolizer_free(profile->walker.symbolizer);
    tt_module_set_free(profile->modules);
    g_array_unref(profile->stack.frames);
    g_array_unref(profile->switches);
    g_mutex_clear(&profile->lock);
    g_mutex_clear(&profile->brief_lock);
    g_free(profile);
}

// An event may be older than the latest pause or reset, having waited in a buffer.
static gboolean is_measured(TtProfile *profile, gint64 time) {
    if (time < profile->totals.reset.time)
        return FALSE;
    if (profile->host.is_paused_at)
        return !profile->host.is_paused_at(profile->host.data, time / 1000);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->brief_lock);
    gboolean paused = profile->paused;
    for (guint i = 0;
         i < profile->switches->len && g_array_index(profile->switches, gint64, i) <= time; i++)
        paused = !paused;
    return !paused;
}

static GArray *new_bucket_path(const TtProfile *profile, TtCodeBucket bucket) {
    GArray *path = g_array_new(FALSE, FALSE, sizeof(TtStackFrame));
    TtStackFrame frame = {.function = tt_symbolizer_bucket(profile->walker.symbolizer, bucket)};
    return g_array_append_val(path, frame);
}

static TtAccountEntry unwind(TtProfile *profile, const TtSourceEvent *event) {
    TtAccountEntry entry = {.expected = event->amount,
                            .ready = event->times.ready,
                            .measured = is_measured(profile, event->time),
                            .count = 1,
                            .time = event->time,
                            .in_kernel = event->state.in_kernel,
                            .doubts = event->doubts};
    TtAddressSpace *space = tt_process_set_space(profile->processes, event);
    TtWalkedStack *stack = &profile->stack;
    // A wait may last beyond the pause.
    if (entry.measured == 0 && event->kind == TT_SOURCE_SAMPLE)
        return entry;
    tt_stack_walk(&profile->walker, space, event->tid, event->time / 1000, &event->state, stack);
    if (stack->whole)
        __atomic_store_n(event->stack_top, stack->top, __ATOMIC_RELAXED);
    if (stack->frames->len > 0 || stack->is_overhead) {
        entry.path = tt_call_path_new(&profile->walker, space, stack);
        entry.cut = !stack->whole;
    } else if (event->kind == TT_SOURCE_WAIT) {
        entry.path = new_bucket_path(profile, TT_BUCKET_UNSAMPLED);
    } else {
        // While the kernel starts or ends a program, the thread has no code of its own.
        entry.path =
            new_bucket_path(profile, entry.in_kernel ? TT_BUCKET_KERNEL : TT_BUCKET_UNMAPPED);
    }
    if (entry.path)
        tt_kernel_frames_add(profile->kernel, &event->state, event->amount, entry.path);
    return entry;
}

// While unwinding is behind, only some of the deep stacks are unwound, and stand for the others.
// Returns for how many this one stands, or 0.
static gint64 thin_out(const TtSourceEvent *event) {
    gint64 factor = (gint64)(event->state.stack_size / DEEP_STACK);
    if (event->kind != TT_SOURCE_SAMPLE || factor <= 1 ||
        tt_source_now() - event->time < BEHIND_NANOSECONDS)
        return 1;
    return g_random_int_range(0, (gint32)factor) == 0 ? factor : 0;
}

static void on_stack(TtProfile *profile, const TtSourceEvent *event) {
    TtThreadAccount *account = tt_process_set_account(profile->processes, event);
    gint64 factor = thin_out(event);
    if (factor == 0)
        return;
    TtAccountEntry entry = unwind(profile, event);
    entry.expected *= factor;
    if (entry.path && event->kind == TT_SOURCE_SAMPLE)
        tt_wait_log_sample(profile->totals.waits, event, entry.path);
    else if (entry.path)
        entry.logged = tt_wait_log_begin(profile->totals.waits, event, entry.path,
                                         tt_process_set_space(profile->processes, event));
    if (event->kind == TT_SOURCE_SAMPLE)
        tt_thread_account_add_sample(account, &entry);
    else
        tt_thread_account_begin_wait(account, &entry, event->since);
}

static void publish(TtProfile *profile) {
    const TtSampleTotals *totals = &profile->totals;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->brief_lock);
    profile->extent = totals->extent;
    profile->extent.waiting += totals->open_waits * totals->now.measured - totals->open_since;
    profile->progress = profile->closed ? G_MAXINT64 : totals->now.time / 1000;
    while (profile->switches->len > 0 &&
           g_array_index(profile->switches, gint64, 0) < totals->now.time) {
        g_array_remove_index(profile->switches, 0);
        profile->paused = !profile->paused;
    }
}

static void on_tick(TtProfile *profile, gint64 time) {
    TtSampleTotals *totals = &profile->totals;
    gint64 span = time - totals->now.time, slices = CLAMP(span / totals->period, 1, MOST_SLICES);
    for (gint64 i = 1, start = totals->now.time; i <= slices && span > 0; i++) {
        gint64 end = start + span * i / slices;
        totals->is_measuring = is_measured(profile, end);
        totals->now.measured += totals->is_measuring ? end - totals->now.time : 0;
        totals->now.time = end;
    }
    publish(profile);
}

void tt_profile_handle(const TtSourceEvent *event, gpointer data) {
    TtProfile *profile = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    if (event->kind == TT_SOURCE_SAMPLE || event->kind == TT_SOURCE_WAIT) {
        on_stack(profile, event);
    } else if (event->kind == TT_SOURCE_TICK) {
        on_tick(profile, event->time);
    } else if (event->kind == TT_SOURCE_LOST) {
        profile->lost += is_measured(profile, event->time) ? event->amount : 0;
    } else if (event->kind == TT_SOURCE_HOLDER) {
        if (is_measured(profile, event->time))
            tt_wait_log_handle(profile->totals.waits, event);
    } else {
        tt_wait_log_handle(profile->totals.waits, event);
        tt_process_set_handle(profile->processes, event);
    }
}

void tt_profile_close(TtProfile *profile) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    profile->closed = TRUE;
    publish(profile);
}

void tt_profile_set_paused(TtProfile *profile, gboolean paused) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->brief_lock);
    gint64 now = tt_source_now();
    if ((profile->paused + profile->switches->len) % 2 != !!paused)
        g_array_append_val(profile->switches, now);
}

void tt_profile_reset(TtProfile *profile) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    TtSampleTotals *totals = &profile->totals;
    tt_process_set_catch_up(profile->processes);
    tt_process_set_reset(profile->processes);
    tt_sample_tree_free(totals->tree);
    totals->tree = tt_sample_tree_new(totals->symbolizer, profile->max_paths);
    totals->extent = (TtSampleExtent){0};
    totals->reset = (TtClockMark){find_beginning(&profile->host), totals->now.measured};
    tt_wait_log_reset(totals->waits, totals->reset.time);
    totals->is_measuring = FALSE;
    totals->cut = totals->unsampled = profile->lost = 0;
    publish(profile);
}

gint64 tt_profile_progress(TtProfile *profile) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->brief_lock);
    return profile->progress;
}

TtSampleExtent tt_profile_extent(TtProfile *profile) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->brief_lock);
    return profile->extent;
}

// The percentage of the running time; 0 if it is too little to mention.
static double notable_percentage(const TtSampleTotals *totals, gint64 time, double least) {
    double share = (double)time / (double)MAX(totals->extent.running, 1);
    return share >= least && time >= NOTABLE_PERIODS * totals->period ? 100 * share : 0;
}

static void warn(TtProfile *profile, TtBuilder *builder) {
    const TtSampleTotals *totals = &profile->totals;
    double cut = notable_percentage(totals, totals->cut, NOTABLE_CUT);
    double unsampled = notable_percentage(totals, totals->unsampled, NOTABLE_UNSAMPLED);
    if (cut > 0)
        tt_builder_warn(
            builder,
            _("For %.0f%% of the running time, the stack could not be followed to its "
              "start. That time stands under “[unknown callers]”, and the tree times of "
              "the outer callers are too low."),
            cut);
    if (unsampled > 0)
        tt_builder_warn(builder,
                        _("%.0f%% of the running time drew no samples, and stands under “[not "
                          "sampled]”. If its threads or processes are short-lived, a higher --rate "
                          "finds more of them."),
                        unsampled);
    tt_module_set_warn(profile->modules, builder);
    if (!profile->host.is_paused_at && tt_module_set_uses_api(profile->modules))
        tt_builder_warn(builder, _("Sampling does not see the program’s own regions and "
                                   "pauses. The other methods do."));
}

void tt_profile_build(TtProfile *profile, TtBuilder *builder, int status) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    const TtSampleTotals *totals = &profile->totals;
    const TtSampleExtent *extent = &totals->extent;
    tt_process_set_catch_up(profile->processes);
    tt_process_set_build(profile->processes, builder, status);
    tt_sample_tree_build(totals->tree, profile->walker.links, builder);
    tt_wait_log_build(totals->waits, profile->walker.links, tt_builder_session(builder), builder);
    warn(profile, builder);
    TtInfo *info = &tt_builder_session(builder)->info;
    info->has_waiting = info->times_sampled = TRUE;
    info->sampling.count = extent->running_samples + extent->waiting_samples;
    info->sampling.running_period =
        extent->running_squares / (double)MAX(extent->running - totals->unsampled, 1);
    info->sampling.waiting_period = extent->waiting_squares / (double)MAX(extent->waiting, 1);
    info->overhead = MAX(extent->overhead, 0);
    info->lost = profile->lost;
    info->elapsed =
        MAX((profile->closed ? totals->now.time : tt_source_now()) - totals->reset.time, 0);
    info->timeline.extent.to = info->elapsed;
}

void tt_profile_add_waits(TtProfile *profile, TtBuilder *builder) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    g_autoptr(TtBuilder) threads = tt_builder_new(TT_UNIT_NS);
    tt_process_set_catch_up(profile->processes);
    tt_process_set_build(profile->processes, threads, -1);
    tt_wait_log_build(profile->totals.waits, profile->walker.links, tt_builder_session(threads),
                      builder);
}
