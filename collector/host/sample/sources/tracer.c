// Takes samples through ptrace, where perf events are not allowed.
//
// At each tick it asks /proc what each active thread is doing, and stops only those that are
// running. A thread's clocks come from its schedstat, which is exact whenever it has no processor.
#include "collector/host/process/child-tracker.h"
#include "collector/host/process/task-files.h"
#include "collector/host/ptrace/permission.h"
#include "collector/host/sample/sources/image-watch.h"
#include "collector/host/sample/sources/preempter.h"
#include "collector/host/sample/sources/source.h"

enum {
    // Threads that have been blocked for long are looked at in turn, this many at a tick; and more
    // for as long as that finds CPU time which was missed.
    LEAST_LOOKS = 16,
    MOST_LOOKS = 128,
    FORGETTING_TICKS = 256,
    // The clocks of a running thread are behind by up to a tick of the scheduler, so they are read
    // only if it has not been stopped for this long.
    OVERDUE_NANOSECONDS = 50000000,
    NOTABLE_REFUSALS = 64,      // A thread that is ending refuses too.
    SWITCH_NANOSECONDS = 15000, // More than a switch from one thread to another takes.
    NAME_SAMPLES = 4,           // A new thread has mostly named itself by this sample.
};

typedef struct {
    TtFollowedProcess base;
    TtImageWatch image;
} Process;

typedef struct {
    TtFollowedThread base;
    TtTaskUsage usage;  // As of `accounted`.
    TtTaskUsage looked; // As of the look before its probe,
    gint64 looked_at;   // which was then.
    gboolean looked_late;
    gboolean was_stopped; // `accounted` is the time of a stop.
    gint64 stop_cost;     // How long a stop keeps it from running.
    gint64 sampled_cpu_time;
    gint64 in_line;      // Its time ready, since its last sample.
    gboolean has_waited; // Since its last sample.
    guint samples, quiet_looks;
} Thread;

typedef struct {
    TtSampleSource source;
    TtRecording *recording;
    gboolean launching;
    gboolean is_listing; // The threads that are being found may be old.
    TtChildTracker *children;
    gint64 earlier_cpu_time; // Of the process, before it was followed.
    guint launcher_image;    // That of Ticktree, until the launched process has left it; or 0.
    guint next_look;
    double looks;
} Tracer;

static void free_process(gpointer data) {
    tt_image_watch_clear(&((Process *)data)->image);
    g_free(data);
}

// Divides the time since `accounted`. What the thread spent neither on a processor nor in line for
// one, it was blocked or stopped. Returns the time that it was blocked.
static gint64 account(Thread *thread, const TtTaskUsage *usage, gint64 now, guint64 own_turns) {
    TtThreadTimes *times = &thread->base.times;
    gint64 ran = (gint64)(usage->cpu_time - thread->usage.cpu_time);
    // The way from a wait back to a processor counts as part of that wait.
    gint64 delay = thread->base.activity == TT_THREAD_BLOCKED
                       ? 0
                       : (gint64)(usage->delay - thread->usage.delay);
    gint64 rest = now - thread->base.accounted - ran - delay, stop = 0;
    if (thread->was_stopped && usage->turns - thread->usage.turns <= own_turns)
        stop = thread->stop_cost = rest;
    else if (thread->was_stopped)
        stop = CLAMP(rest, 0, MAX(thread->stop_cost, 0));
    times->running += ran;
    times->ready += delay;
    thread->in_line += delay;
    times->stopped += stop;
    times->blocked += rest - stop;
    thread->has_waited |= rest - stop > MAX(thread->stop_cost, 0);
    thread->was_stopped = FALSE;
    thread->base.accounted = now;
    thread->usage = *usage;
    return rest - stop;
}

// Whether it ran right up to the tick: it has kept its processor, or lost it to the sampler and so
// has been in line from just then on. If the scheduler took its processor at another time, or kept
// the sampler waiting, then that chose the place, and it favours system calls.
static gboolean was_caught_running(const Thread *thread, const TtTaskUsage *usage, gint64 time) {
    gint64 in_line = (gint64)(usage->delay - thread->looked.delay);
    return usage->turns == thread->looked.turns ||
           (!thread->looked_late && in_line >= thread->base.interrupted - thread->looked_at &&
            in_line <= time - thread->looked_at + SWITCH_NANOSECONDS);
}

// In a call in which it often waits, it may only have been woken, by the request to stop or a
// moment before the tick.
static gboolean was_waiting(Thread *thread, const TtTaskUsage *usage, const TtThreadState *state,
                            gboolean is_fair) {
    return state->in_kernel && tt_followed_thread_waits_at(&thread->base, state->pc) &&
           usage->turns != thread->looked.turns &&
           !(is_fair && tt_preempter_took_processor(&thread->base));
}

static void on_stop(TtFollowedThread *base, TtThreadState *state, gint64 time, gpointer data) {
    Tracer *tracer = data;
    TtThreadList *list = tracer->source.threads;
    Thread *thread = (Thread *)base;
    TtTaskUsage usage = thread->usage;
    tt_task_files_usage(&base->files, &usage);
    // It took one turn to go on from its last stop, and maybe another to come to this one.
    account(thread, &usage, time, 1 + (usage.turns - thread->looked.turns));
    if (base->activity == TT_THREAD_BLOCKED)
        tt_thread_list_set_activity(list, base, TT_THREAD_RUNNING, time);
    thread->was_stopped = TRUE;
    if (!state)
        return;
    gboolean is_fair = was_caught_running(thread, &usage, time);
    // It has also waited as it went on from its last stop, and as the sampler moved in.
    gint64 held = base->interrupted - thread->looked_at + 2L * SWITCH_NANOSECONDS;
    if (base->probe.kind == TT_PROBE_LOCAL && is_fair)
        thread->in_line -= tt_followed_thread_excuse(base, MIN(thread->in_line, held));
    if (was_waiting(thread, &usage, state, is_fair)) {
        g_free(state->stack);
        return;
    }
    tt_image_watch_check_sample(&((Process *)base->process)->image, list, base, state);
    // Chance decides whether a short burst of work is hit, so its sample stands for those missed.
    gint64 amount = thread->has_waited ? tracer->source.period * base->probe.ticks
                                       : MAX((gint64)usage.cpu_time - thread->sampled_cpu_time, 1);
    guint doubts = !is_fair + (base->probe.kind == TT_PROBE_BIASED);
    if (is_fair) {
        thread->has_waited = FALSE;
        thread->sampled_cpu_time = (gint64)usage.cpu_time;
    }
    thread->samples++;
    TtSourceEvent event = {TT_SOURCE_SAMPLE, .time = time,
                           .amount = amount, .times.ready = thread->in_line,
                           .state = *state,  .doubts = doubts};
    thread->in_line = 0;
    tt_thread_list_submit(list, base, event);
}

static void before_wait(TtThreadList *list, TtFollowedThread *thread, gint64 now) {
    tt_image_watch_check_wait(&((Process *)thread->process)->image, list, thread, now);
}

static gboolean knows(GPid pid, gpointer tracer) {
    return tt_thread_list_find_process(((Tracer *)tracer)->source.threads, pid) != NULL;
}

static void add_thread(GPid tid, const TtTaskReport *report, gpointer data) {
    Tracer *tracer = data;
    TtThreadList *list = tracer->source.threads;
    TtTaskUsage usage;
    if (tt_thread_list_find(list, tid) || !tt_task_usage(tid, &usage))
        return;
    // All that a new thread's clocks show is its own; not so for one that was there before.
    gint64 age = tracer->is_listing ? 0 : (gint64)(usage.cpu_time + usage.delay);
    TtSourceEvent start = {TT_SOURCE_START, report->pid, tid,
                           knows(report->pid, tracer) ? report->pid : report->parent,
                           .time = tt_source_now() - age};
    Thread *thread = tt_thread_list_add(list, &start, TT_THREAD_READY);
    if (tracer->is_listing) {
        thread->usage = usage;
        thread->sampled_cpu_time = (gint64)usage.cpu_time;
    }
    tt_thread_list_submit(list, &thread->base,
                          (TtSourceEvent){TT_SOURCE_RENAME, .text = g_strdup(report->name)});
}

static void add_present_threads(Tracer *tracer, GPid pid) {
    tracer->is_listing = TRUE;
    tt_child_tracker_list(tracer->children, pid);
    tracer->is_listing = FALSE;
}

// A thread that executes a program takes over the first thread's id, which is not a new one.
static void end_thread(Tracer *tracer, Thread *thread) {
    TtThreadList *list = tracer->source.threads;
    GPid pid = thread->base.process->pid;
    if (thread->base.process->threads == 1) {
        tt_child_tracker_scan(tracer->children, FALSE);
        add_present_threads(tracer, pid);
    }
    tt_thread_list_end(list, &thread->base);
}

// The time for which it was blocked is shared evenly by the waits that it may have been in.
static void note_change(Tracer *tracer, Thread *thread, const TtTaskUsage *usage,
                        gboolean is_blocked, gint64 now) {
    TtThreadList *list = tracer->source.threads;
    TtFollowedThread *base = &thread->base;
    gint64 before = base->accounted;
    gint64 waits = (gint64)(usage->turns - thread->usage.turns) + is_blocked - thread->was_stopped;
    gint64 blocked = account(thread, usage, now, 0);
    gint64 each = CLAMP(blocked, 0, now - before) / MAX(waits, 1);
    thread->has_waited |= is_blocked || base->activity == TT_THREAD_BLOCKED;
    tt_thread_list_set_activity(list, base, TT_THREAD_RUNNING, before + each);
    if (is_blocked)
        tt_thread_list_set_activity(list, base, TT_THREAD_BLOCKED, now - each);
}

static void probe(Tracer *tracer, Thread *thread) {
    TtThreadList *list = tracer->source.threads;
    TtFollowedThread *base = &thread->base;
    TtTaskPlace place;
    if (thread->samples == NAME_SAMPLES)
        tt_thread_list_read_name(list, base);
    // A leak checker traces its program within a moment of making the task that does it.
    tt_child_tracker_scan(tracer->children, TRUE);
    // The less time passes between this last look and the stop, the less a wait can have begun.
    if (tt_prober_may_stop(tracer->source.prober, base) &&
        tt_task_files_activity(&base->files, &place) == TT_TASK_RUNNABLE)
        tt_prober_probe(tracer->source.prober, base);
    if (base->refusals == NOTABLE_REFUSALS)
        tt_thread_list_submit(list, base, (TtSourceEvent){.kind = TT_SOURCE_REFUSED});
}

// A thread that has just ended looks blocked for a moment, and gets no further turn.
static gboolean has_died_quietly(Thread *thread) {
    TtTaskPlace place;
    guint looks = ++thread->quiet_looks;
    return (looks & (looks - 1)) == 0 &&
           tt_task_files_activity(&thread->base.files, &place) == TT_TASK_ENDED;
}

// Returns the CPU time that the thread has used since its clocks were last read.
static gint64 look(Tracer *tracer, Thread *thread) {
    TtFollowedThread *base = &thread->base;
    gboolean was_blocked = base->activity == TT_THREAD_BLOCKED;
    gint64 now = tt_source_now();
    TtTaskUsage usage = thread->usage;
    TtTaskPlace place;
    if (base->interrupted && now - base->interrupted < tracer->source.threads->tick)
        return 0;
    gboolean exists = tt_task_files_usage(&base->files, &usage);
    if (exists && usage.turns == thread->usage.turns && (was_blocked || thread->was_stopped) &&
        !has_died_quietly(thread)) {
        if (was_blocked)
            tt_followed_thread_advance(base, now);
        return 0;
    }
    TtTaskActivity activity = exists ? tt_task_files_activity(&base->files, &place) : TT_TASK_ENDED;
    if (activity != TT_TASK_RUNNABLE && exists) {
        guint64 turns = usage.turns;
        tt_task_files_usage(&base->files, &usage);
        now = tt_source_now();
        if (activity == TT_TASK_BLOCKED && usage.turns != turns)
            activity = TT_TASK_RUNNABLE;
    }
    thread->quiet_looks = 0;
    gint64 ran = (gint64)(usage.cpu_time - thread->usage.cpu_time);
    // Clocks that went back or too far are those of another thread, which took over this id by
    // exec.
    if (ran < 0 || ran > now - base->accounted +
                             (was_blocked ? tracer->source.threads->tick : OVERDUE_NANOSECONDS))
        thread->usage = usage;
    if (activity == TT_TASK_ENDED) {
        account(thread, &usage,
                was_blocked
                    ? now
                    : MIN(now, base->accounted + ran + (gint64)(usage.delay - thread->usage.delay)),
                0);
        end_thread(tracer, thread);
        return ran;
    }
    if (was_blocked || activity == TT_TASK_BLOCKED || now - base->accounted > OVERDUE_NANOSECONDS)
        note_change(tracer, thread, &usage, activity == TT_TASK_BLOCKED, now);
    tt_image_watch_refresh(&((Process *)base->process)->image, tracer->source.threads, base, now);
    if (activity == TT_TASK_RUNNABLE && !base->interrupted && usage.turns > 0 &&
        tracer->source.is_sampling) {
        thread->looked = usage;
        thread->looked_at = tracer->source.woken;
        thread->looked_late = tracer->source.is_late;
        probe(tracer, thread);
    }
    return ran;
}

// The system's count of runnable threads tells whether one of the idle ones may be among them.
static void look_at_idle_threads(Tracer *tracer) {
    TtThreadList *list = tracer->source.threads;
    guint known = 1, runnable = tt_child_tracker_runnable(tracer->children);
    for (guint i = 0; i < list->active->len; i++)
        known += ((TtFollowedThread *)list->active->pdata[i])->activity != TT_THREAD_BLOCKED;
    double missed = 0;
    for (guint left = list->all->len, looks = 0; left > 0 && list->all->len > 0; left--) {
        if (looks >= (known < runnable ? (guint)tracer->looks : LEAST_LOOKS))
            break;
        TtFollowedThread *thread = list->all->pdata[tracer->next_look++ % list->all->len];
        GPid tid = thread->tid;
        if (thread->active_index != G_MAXUINT)
            continue;
        looks++;
        missed += (double)look(tracer, (Thread *)thread) / (double)list->tick;
        thread = tt_thread_list_find(list, tid);
        known += thread && thread->activity != TT_THREAD_BLOCKED;
    }
    tracer->looks =
        CLAMP(tracer->looks * (1 - 1.0 / FORGETTING_TICKS + missed), LEAST_LOOKS, MOST_LOOKS);
}

static void report_unseen(Tracer *tracer, gint64 cpu_time) {
    g_debug("%" G_GINT64_FORMAT " ns of CPU time were in no thread that was seen", cpu_time);
    if (cpu_time > tt_schedule_longest_period(&tracer->source.schedule))
        tt_event_queue_push(tracer->source.threads->queue,
                            &(TtSourceEvent){TT_SOURCE_UNSEEN, .amount = cpu_time});
}

// Until its exec, the launched process is a copy of Ticktree, whose time counts for nothing.
static gboolean awaits_exec(Tracer *tracer, gint64 now) {
    Thread *thread = tt_thread_list_find(tracer->source.threads, tracer->recording->pid);
    TtTaskUsage usage;
    if (tracer->launcher_image && thread && tt_task_files_usage(&thread->base.files, &usage) &&
        tt_task_image_hash(thread->base.tid) == tracer->launcher_image) {
        tracer->earlier_cpu_time = thread->sampled_cpu_time = (gint64)usage.cpu_time;
        thread->usage = usage;
        thread->base.accounted = thread->base.reported = now;
        return TRUE;
    }
    tracer->launcher_image = 0;
    return FALSE;
}

static gboolean tick(TtSampleSource *source, gint64 now) {
    Tracer *tracer = (Tracer *)source;
    TtThreadList *list = source->threads;
    if (awaits_exec(tracer, now))
        return TRUE;
    tt_child_tracker_scan(tracer->children, FALSE);
    // A thread that ends leaves its place to the last, which has had its look.
    for (guint i = list->active->len; i-- > 0;)
        look(tracer, list->active->pdata[i]);
    look_at_idle_threads(tracer);
    tt_thread_list_tick(list, now);
    source->is_probing = FALSE;
    for (guint i = 0; i < list->active->len; i++)
        source->is_probing |=
            now - ((Thread *)list->active->pdata[i])->looked_at < OVERDUE_NANOSECONDS;
    if (list->all->len == 0)
        tt_child_tracker_scan(tracer->children, TRUE);
    gint64 reaped = tt_prober_reap(source->prober);
    if (reaped)
        report_unseen(tracer, reaped - tracer->earlier_cpu_time - list->cpu_time);
    return list->all->len > 0 ||
           (tracer->launching && g_atomic_int_get(&tracer->recording->status) == -1);
}

// Of all its threads, also those that have ended; 0 if it is gone.
static gint64 read_cpu_time(GPid pid) {
    struct timespec time = {0};
    clockid_t clock;
    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &time);
    return time.tv_sec * G_GINT64_CONSTANT(1000000000) + time.tv_nsec;
}

static void close_tracer(TtSampleSource *source) {
    Tracer *tracer = (Tracer *)source;
    TtThreadList *list = source->threads;
    tt_prober_free(source->prober);
    gint64 unseen = read_cpu_time(tracer->recording->pid) - tracer->earlier_cpu_time;
    for (guint i = list->all->len; i-- > 0;) {
        Thread *thread = list->all->pdata[i];
        TtTaskUsage usage = thread->usage;
        tt_task_files_usage(&thread->base.files, &usage);
        account(thread, &usage, tt_source_now(), 0);
        unseen -=
            thread->base.process->pid == tracer->recording->pid ? thread->base.times.running : 0;
    }
    const TtFollowedProcess *program = tt_thread_list_find_process(list, tracer->recording->pid);
    if (program)
        report_unseen(tracer, unseen - program->cpu_time);
    tt_thread_list_free(list, tt_source_now());
    tt_child_tracker_free(tracer->children);
    g_free(tracer);
}

TtSampleSource *tt_tracer_open(TtRecording *recording, gboolean launching, TtEventQueue *queue) {
    // The first thread may have ended, and then cannot be traced.
    g_autoptr(GArray) threads = tt_task_list_threads(recording->pid);
    gboolean ended = threads->len > 1 && tt_task_has_ended(recording->pid);
    if (!tt_ptrace_is_allowed(ended ? g_array_index(threads, GPid, 1) : recording->pid))
        return NULL;
    Tracer *tracer = g_new(Tracer, 1);
    *tracer = (Tracer){
        .source = {"ptrace", tick, close_tracer,
                   tt_schedule_new(recording->options.sample_rate, launching),
                   tt_thread_list_new(queue, sizeof(Thread), sizeof(Process), free_process)},
        .recording = recording,
        .launching = launching,
        .children = tt_child_tracker_new(launching ? recording->pid : 0, knows, add_thread, tracer),
        .launcher_image = launching ? tt_task_image_hash(recording->pid) : 0,
        .looks = LEAST_LOOKS,
    };
    tracer->source.threads->before_wait = before_wait;
    tracer->source.prober =
        tt_prober_new(recording, launching, tracer->source.threads, on_stop, tracer);
    add_present_threads(tracer, recording->pid);
    tracer->earlier_cpu_time = read_cpu_time(recording->pid);
    return &tracer->source;
}
