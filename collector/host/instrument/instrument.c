#include "collector/host/instrument/instrument.h"

#include "collector/host/dlang/symbols.h"
#include "collector/host/instrument/housekeeper.h"
#include "collector/host/instrument/rpc-server.h"
#include "collector/host/process/inspect.h"
#include "collector/host/process/spawn.h"
#include "data/model/command-line.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>
#include <unistd.h>

// A build may start thousands of programs that cannot be followed.
enum { MAX_WARNINGS = 20 };

void tt_instrument_warn(TtInstrument *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (self->warnings->len < MAX_WARNINGS &&
        !g_ptr_array_find_with_equal_func(self->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(self->warnings, g_steal_pointer(&text));
}

static void warn_of_missed_program(TtInstrument *self, const char *name, const char *cause) {
    self->missed_program = TRUE;
    tt_instrument_warn(self, _("“%s” is sampled, so its calls are not counted. %s"), name, cause);
}

static void on_exec_failure(const char *name, const char *cause, gpointer data) {
    TtInstrument *self = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    warn_of_missed_program(self, name, cause);
}

// That runtime has no timers, and its program may be the only one that runs.
void tt_instrument_follow_exec(TtInstrument *self, GPid tid, const char *name) {
    g_autoptr(GError) error = NULL;
    __atomic_store_n(&self->segment.header->has_untimed_calls, 1, __ATOMIC_RELAXED);
    if (!tt_exec_tracer_follow(self->execs, tid, name, &error))
        warn_of_missed_program(self, name, error->message);
}

// A forked child has the segment before it has told the host, and a program that calls exec is
// followed by its pid while it has none. In this order, neither can slip between the two looks.
static gboolean is_running(TtRecording *recording) {
    TtInstrument *self = (TtInstrument *)recording;
    return tt_ticker_follows_any(self->ticker) || tt_segment_users(&self->segment) > 0 ||
           tt_ticker_follows_any(self->ticker);
}

static void explain_emptiness(TtInstrument *self, TtBuilder *builder) {
    const TtHeader *header = self->segment.header;
    if (header->next_serial == 0)
        tt_builder_warn(builder, _("Ticktree’s runtime was not loaded into the program, so nothing "
                                   "was measured. Try --method sample."));
    else if (!tt_is_paused(header->pause) && !self->segment.has_filters && self->segment.began == 0)
        tt_builder_warn(builder,
                        _("No call was counted. Build the program with "
                          "-finstrument-functions, or try --method auto or --method sample."));
}

static TtSession *read_session(TtInstrument *self, gboolean is_last) {
    gint64 now = self->stopped ? self->stopped : tt_segment_now(&self->segment);
    tt_crash_reader_collect(self->crashes, self->segment.header);
    gint64 elapsed = (now - self->segment.began) / TT_TIME_PER_NS;
    TtBuilder *builder = tt_snapshot_reader_read(&self->reader, self->sampler,
                                                 tt_recording_get_status(&self->base), is_last);
    TtSession *draft = tt_builder_session(builder);
    tt_recording_describe(&self->base, builder);
    draft->info.elapsed = elapsed;
    if (g_strcmp0(self->base.options.clock, "cpu") == 0) {
        draft->info.clock = "cpu";
        draft->info.default_event = TT_EVENT_RUNNING;
    }
    for (guint i = draft->processes->len; i-- > 0;)
        if (g_array_index(draft->processes, TtProcess, i).pid == self->base.pid) {
            g_array_index(draft->processes, TtProcess, i).status =
                tt_recording_get_status(&self->base);
            break;
        }
    tt_crash_reader_build(self->crashes, builder);
    for (guint i = 0; i < self->warnings->len; i++)
        tt_builder_warn(builder, "%s", (const char *)self->warnings->pdata[i]);
    if (is_last && !tt_session_has_counts(draft) && !self->missed_program &&
        !tt_module_registry_met_private(self->registry))
        explain_emptiness(self, builder);
    return tt_builder_finish(builder);
}

static gboolean finish(TtRecording *recording, GError **error) {
    TtInstrument *self = (TtInstrument *)recording;
    if (!self->service)
        return TRUE;
    tt_rpc_server_stop(g_steal_pointer(&self->service));
    g_clear_pointer(&self->housekeeper, tt_housekeeper_stop);
    g_clear_pointer(&self->execs, tt_exec_tracer_free);
    if (!self->stopped)
        self->stopped = tt_segment_now(&self->segment);
    tt_instrument_stop_sampling(self);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    tt_snapshot_reader_note_usage(&self->reader);
    tt_ticker_stop(self->ticker);
    self->result = read_session(self, TRUE);
    // A window may keep the recording for long; the session needs none of this.
    g_clear_pointer(&self->sampler, tt_sampler_free);
    g_clear_pointer(&self->idle_sampler, tt_sampler_free);
    tt_snapshot_reader_clear(&self->reader);
    tt_segment_clear(&self->segment);
    return TRUE;
}

static void set_paused(TtRecording *recording, gboolean paused) {
    TtInstrument *self = (TtInstrument *)recording;
    g_mutex_lock(&self->lock);
    tt_snapshot_reader_note_pause(&self->reader);
    g_mutex_unlock(&self->lock);
    tt_set_paused(self->segment.header, paused, tt_segment_now(&self->segment));
    tt_ticker_tick(self->ticker);
}

static gboolean is_paused(TtRecording *recording) {
    return tt_is_paused(
        __atomic_load_n(&((TtInstrument *)recording)->segment.header->pause, __ATOMIC_RELAXED));
}

static void reset(TtRecording *recording) {
    TtInstrument *self = (TtInstrument *)recording;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    tt_snapshot_reader_reset(&self->reader);
    if (self->sampler)
        tt_sampler_reset(self->sampler);
    recording->started = g_get_real_time();
    tt_ticker_tick(self->ticker);
}

static TtSession *snapshot(TtRecording *recording) {
    TtInstrument *self = (TtInstrument *)recording;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->result ? tt_session_ref(self->result) : read_session(self, FALSE);
}

static void clear(TtRecording *recording) {
    TtInstrument *self = (TtInstrument *)recording;
    g_clear_pointer(&self->result, tt_session_unref);
    g_clear_pointer(&self->crashes, tt_crash_reader_free);
    g_clear_pointer(&self->ticker, tt_ticker_free);
    g_clear_pointer(&self->registry, tt_module_registry_free);
    tt_preload_clear(&self->preload);
    g_ptr_array_unref(self->warnings);
    g_hash_table_unref(self->programs);
    g_clear_pointer(&self->inspected, tt_elf_unref);
    g_mutex_clear(&self->lock);
}

const TtBackend tt_instrument_backend = {is_running, finish, set_paused, reset,
                                         snapshot,   clear,  is_paused};

TtInstrument *tt_instrument_new(gsize size, const TtRecordOptions *options, uid_t user,
                                GError **error) {
    g_autoptr(TtRecording) recording = tt_recording_new(size, &tt_instrument_backend, options);
    TtInstrument *self = (TtInstrument *)recording;
    self->user = user;
    self->warnings = g_ptr_array_new_with_free_func(g_free);
    self->programs = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, g_free);
    g_mutex_init(&self->lock);
    char *note = NULL;
    // Running time comes from the samples, or from the timers' notes of their waits.
    gboolean by_cpu = g_strcmp0(options->clock, "cpu") == 0;
    const TtClock *clock = tt_clock_choose(by_cpu ? NULL : options->clock, &note, error);
    if (note)
        g_ptr_array_add(self->warnings, note);
    if (!clock || !tt_preload_init(&self->preload, error) ||
        !tt_segment_init(&self->segment, options, clock, user, error))
        return NULL;
    g_debug("Clock of the timers: %s", clock->name);
    self->registry = tt_module_registry_new(&recording->options, user);
    tt_snapshot_reader_init(&self->reader, &self->segment, self->registry, !options->standalone);
    self->ticker = tt_ticker_new(&self->segment);
    if (options->memory &&
        !(self->reader.heap = tt_heap_reader_new(&self->segment, &recording->options, error)))
        return NULL;
    self->execs = tt_exec_tracer_new(self->segment.id, on_exec_failure, self);
    TtSamplerHost host = tt_origins_sampler_host(self->reader.origins);
    self->crashes = tt_crash_reader_new(&recording->options, host);
    self->service = tt_rpc_server_start(self);
    self->housekeeper = tt_housekeeper_start(self);
    if (!options->time_every_call &&
        !(self->idle_sampler = tt_sampler_new(&recording->options, &host, error)))
        return NULL;
    return (TtInstrument *)g_steal_pointer(&recording);
}

static void start_sampler(TtInstrument *self) {
    if (!self->idle_sampler)
        return;
    tt_sampler_start(self->idle_sampler);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->sampler = g_steal_pointer(&self->idle_sampler);
}

// Where the system allows no samples, the timers have to supply all times.
static gboolean open_sampler_before_exec(TtRecording *recording, GError **error) {
    TtInstrument *self = (TtInstrument *)recording;
    g_autoptr(GError) refusal = NULL;
    if (!self->idle_sampler || tt_sampler_open(self->idle_sampler, recording, TRUE, &refusal))
        return TRUE;
    g_clear_pointer(&self->idle_sampler, tt_sampler_free);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_debug("No sample source, so every call is timed. %s", refusal->message);
    recording->options.time_every_call = TRUE;
    tt_segment_time_every_call(&self->segment);
    tt_instrument_warn(
        self, _("Every call was timed, which slows short functions and distorts their times. %s"),
        refusal->message);
    return TRUE;
}

// Such a program has no timers to fall back on, so it fails where --method sample would.
static gboolean seize_before_exec(TtRecording *recording, GError **error) {
    TtInstrument *self = (TtInstrument *)recording;
    if (!tt_sampler_open(self->idle_sampler, recording, TRUE, error))
        return FALSE;
    g_autofree char *name = tt_process_first_word(recording->title);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    tt_instrument_follow_exec(self, recording->pid, name);
    return TRUE;
}

void tt_instrument_start_sampling(TtInstrument *self) {
    g_autoptr(GError) refusal = NULL;
    if (!self->idle_sampler || tt_sampler_open(self->idle_sampler, &self->base, FALSE, &refusal)) {
        start_sampler(self);
        return;
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    tt_instrument_warn(self,
                       _("The time of frequent short calls went to their callers. Attach with "
                         "--time-every-call. %s"),
                       refusal->message);
}

void tt_instrument_stop_sampling(TtInstrument *self) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->sampler)
        tt_sampler_stop(self->sampler);
}

TtRecording *tt_instrument_launch(const TtCommand *command, const TtRecordOptions *options,
                                  GError **error) {
    g_autofree char *path = tt_spawn_resolve(command, error);
    g_autoptr(TtElf) program = path ? tt_inspect_open(path) : NULL;
    // A D program that is built for tracing gets what its own profiler would give: every call
    // timed.
    TtRecordOptions chosen = *options;
    gboolean freestanding = program && tt_inspect_needs_freestanding(program);
    chosen.time_every_call |= program && !freestanding && tt_dlang_imports_hooks(program);
    TtInstrument *self = path ? tt_instrument_new(sizeof *self, &chosen, geteuid(), error) : NULL;
    if (!self)
        return NULL;
    g_autoptr(TtRecording) recording = &self->base;
    self->inspected = program ? tt_elf_ref(program) : NULL;
    g_autofree char *libraries = tt_preload_libraries(&self->preload, program);
    g_auto(GStrv) environment = tt_preload_environment(
        command->environment ? command->environment : environ, libraries, self->segment.id);
    TtCommand preloaded = *command;
    preloaded.environment = environment;
    if (!tt_spawn(recording, freestanding ? command : &preloaded,
                  freestanding ? seize_before_exec : open_sampler_before_exec, error))
        return NULL;
    start_sampler(self);
    return g_steal_pointer(&recording);
}
