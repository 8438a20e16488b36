#include "collector/host/instrument/instrument.h"

#include "collector/host/instrument/rpc-server.h"
#include "collector/host/process/inspect.h"
#include "collector/host/process/spawn.h"
#include "data/hash.h"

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
    gint64 elapsed = (now - self->segment.began) / TT_TIME_PER_NS;
    TtBuilder *builder = tt_snapshot_reader_read(&self->reader);
    TtSession *draft = tt_builder_draft(builder);
    tt_recording_describe(&self->base, builder);
    draft->info.elapsed = elapsed;
    for (guint i = draft->processes->len; i-- > 0;)
        if (g_array_index(draft->processes, TtProcess, i).pid == self->base.pid) {
            g_array_index(draft->processes, TtProcess, i).status =
                tt_recording_get_status(&self->base);
            break;
        }
    for (guint i = 0; i < self->warnings->len; i++)
        tt_builder_warn(builder, "%s", (const char *)self->warnings->pdata[i]);
    if (is_last && draft->functions->len == 0 && !tt_module_registry_met_private(self->registry))
        explain_emptiness(self, builder);
    return tt_builder_finish(builder);
}

static gboolean finish(TtRecording *recording, GError **error) {
    TtInstrument *self = (TtInstrument *)recording;
    if (!self->service)
        return TRUE;
    tt_rpc_server_stop(g_steal_pointer(&self->service));
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    tt_snapshot_reader_note_usage(&self->reader);
    tt_ticker_stop(self->ticker);
    self->result = read_session(self, TRUE);
    // A window may keep the recording for long; the session needs none of this.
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
    g_clear_pointer(&self->ticker, tt_ticker_free);
    g_clear_pointer(&self->registry, tt_module_registry_free);
    tt_preload_clear(&self->preload);
    g_ptr_array_unref(self->warnings);
    g_hash_table_unref(self->programs);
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
    const TtClock *clock = tt_clock_choose(options->clock, &note, error);
    if (note)
        g_ptr_array_add(self->warnings, note);
    if (!clock || !tt_preload_init(&self->preload, error) ||
        !tt_segment_init(&self->segment, options, clock, user, error))
        return NULL;
    self->registry = tt_module_registry_new(&recording->options, user);
    tt_snapshot_reader_init(&self->reader, &self->segment, self->registry);
    self->ticker = tt_ticker_new(&self->segment);
    self->service = tt_rpc_server_start(self);
    return (TtInstrument *)g_steal_pointer(&recording);
}

TtRecording *tt_instrument_launch(const TtCommand *command, const TtRecordOptions *options,
                                  GError **error) {
    g_autofree char *path = tt_spawn_resolve(command, error);
    TtInstrument *self = path ? tt_instrument_new(sizeof *self, options, geteuid(), error) : NULL;
    if (!self)
        return NULL;
    g_autoptr(TtRecording) recording = &self->base;
    g_autoptr(TtElf) program = tt_inspect_open(path);
    g_autofree char *libraries = tt_preload_libraries(&self->preload, program);
    g_auto(GStrv) environment = tt_preload_environment(
        command->environment ? command->environment : environ, libraries, self->segment.id);
    TtCommand preloaded = *command;
    preloaded.environment = environment;
    return tt_spawn(recording, &preloaded, NULL, error) ? g_steal_pointer(&recording) : NULL;
}
