// Hands a launch or an attach to the method that suits the program.
#include "collector/host/dlang-log.h"
#include "collector/host/inspect.h"
#include "collector/host/instrument/instrument.h"
#include "collector/host/sample/sample.h"
#include "collector/host/spawn.h"

TtRecording *tt_recording_launch(const TtCommand *command, const TtRecordOptions *options,
                                 GError **error) {
    g_autofree char *path = tt_spawn_resolve(command, NULL);
    g_autoptr(TtElf) program = path ? tt_inspect_open(path) : NULL;
    if (program && tt_dlang_needs_care(program, options))
        return tt_dlang_launch(command, program, options, error);
    g_autoptr(TtInspection) inspection = tt_inspect_program(command, options, error);
    if (!inspection)
        return NULL;
    if (inspection->method == TT_METHOD_SAMPLE)
        return tt_sample_launch(command, options, inspection->fallback, error);
    return tt_instrument_launch(command, options, error);
}

TtRecording *tt_recording_attach(GPid pid, const TtRecordOptions *options, GError **error) {
    return tt_sample_attach(pid, options, NULL, error);
}
