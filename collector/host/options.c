#include "collector/host/options.h"

void tt_record_options_copy(TtRecordOptions *to, const TtRecordOptions *from) {
    *to = *from;
    to->clock = g_strdup(from->clock);
    to->symbols = g_strdup(from->symbols);
    to->include = g_strdupv(from->include);
    to->exclude = g_strdupv(from->exclude);
    to->include_modules = g_strdupv(from->include_modules);
    to->exclude_modules = g_strdupv(from->exclude_modules);
    to->time = g_strdupv(from->time);
    to->progress_data = from->progress_data ? g_object_ref(from->progress_data) : NULL;
}

void tt_record_options_clear(TtRecordOptions *options) {
    g_free(options->clock);
    g_free(options->symbols);
    g_strfreev(options->include);
    g_strfreev(options->exclude);
    g_strfreev(options->include_modules);
    g_strfreev(options->exclude_modules);
    g_strfreev(options->time);
    g_clear_object(&options->progress_data);
    *options = (TtRecordOptions){0};
}
