// Hands a launch or an attach to the method that suits the program.
#include "collector/host/recording.h"

#include "data/error.h"

TtRecording *tt_recording_launch(const TtCommand *command, const TtRecordOptions *options,
                                 GError **error) {
    g_set_error_literal(error, TT_ERROR, TT_ERROR_UNSUPPORTED, "No collection method is built.");
    return NULL;
}

TtRecording *tt_recording_attach(GPid pid, const TtRecordOptions *options, GError **error) {
    return tt_recording_launch(NULL, options, error);
}
