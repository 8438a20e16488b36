#include "collector/host/backend.h"

#include <glib/gi18n.h>
#include <malloc.h>
#include <sys/resource.h>

enum { POLL_MICROSECONDS = 2000 };

gpointer tt_recording_new(gsize size, const TtBackend *backend, const TtRecordOptions *options) {
    g_return_val_if_fail(size >= sizeof(TtRecording), NULL);
    // Each of a recording's threads would reserve 64 MB for a heap of its own.
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
    TtRecording *recording = g_atomic_rc_box_alloc0(size);
    recording->backend = backend;
    recording->paused = options->start_paused;
    recording->started = g_get_real_time();
    recording->status = -1;
    recording->poll_microseconds = POLL_MICROSECONDS;
    tt_record_options_copy(&recording->options, options);
    g_mutex_init(&recording->lock);
    return recording;
}

void tt_recording_describe(const TtRecording *recording, TtBuilder *builder) {
    TtInfo *info = &tt_builder_session(builder)->info;
    info->title = tt_builder_intern(builder, recording->title);
    info->host = tt_builder_intern(builder, g_get_host_name());
    info->started = recording->started;
    if (recording->options.memory && !info->heap.is_recorded)
        tt_builder_warn(builder,
                        _("Allocations were not recorded. That needs Ticktree’s runtime in "
                          "the program, which must be linked dynamically with glibc."));
}
