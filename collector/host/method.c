// Hands a launch or an attach to the method that suits the program.
#include "collector/host/inspect.h"
#include "collector/host/instrument/instrument.h"
#include "collector/host/sample/sample.h"

TtRecording *tt_recording_launch(const TtCommand *command, const TtRecordOptions *options,
                                 GError **error) {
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
