// Records a program that runs under an emulator, whose cycle counter is not this machine's.
// Usage: foreign-host OUTPUT FREQUENCY CYCLES NANOSECONDS COMMAND…, where the three numbers are the
// emulated counter's rate and one reading of it with the monotonic clock. The command gets the
// segment as its TICKTREE_SEGMENT, and has to preload the runtime itself.
#include "collector/host/instrument/instrument.h"
#include "collector/host/process/spawn.h"
#include "collector/library/cycles.h"
#include "data/formats/formats.h"

#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

// TT_SCALE_WHOLE_BITS as the emulated runtime has it.
enum { FOREIGN_SCALE_WHOLE_BITS = 10 };

static void use_foreign_counter(TtSegment *segment, char **numbers) {
    double frequency = g_ascii_strtod(numbers[0], NULL);
    gint64 began =
        (gint64)tt_read_system_clock(CLOCK_MONOTONIC) - tt_segment_now(segment) / TT_TIME_PER_NS;
    double seconds = (double)(began - g_ascii_strtoll(numbers[2], NULL, 10)) / TT_NS_PER_SECOND;
    segment->header->clock = TT_CLOCK_CYCLES;
    segment->header->scale =
        (guint64)ldexp(1e9 * TT_TIME_PER_NS / frequency, 64 - FOREIGN_SCALE_WHOLE_BITS);
    segment->header->epoch_ticks =
        g_ascii_strtoull(numbers[1], NULL, 10) + (guint64)(seconds * frequency);
    segment->header->vdso_clock = 0;
}

int main(int argc, char **argv) {
    g_assert_cmpint(argc, >, 5);
    g_autoptr(GError) error = NULL;
    TtInstrument *self = tt_instrument_new(
        sizeof *self, &(TtRecordOptions){.method = TT_METHOD_HOOKS}, geteuid(), &error);
    g_assert_no_error(error);
    g_autoptr(TtRecording) recording = &self->base;
    use_foreign_counter(&self->segment, argv + 2);
    g_autofree char *segment = g_strdup_printf("%d", self->segment.id);
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), TT_SEGMENT_VARIABLE, segment, TRUE);
    tt_spawn(recording, &(TtCommand){.argv = argv + 5, .environment = environment}, NULL, &error);
    g_assert_no_error(error);
    tt_recording_wait(recording, -1);
    g_autoptr(TtSession) session = tt_recording_snapshot(recording);
    tt_formats_write(session, "ticktree", argv[1], NULL, &error);
    g_assert_no_error(error);
    int status = tt_recording_get_status(recording);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
