#include "data/formats/io/format.h"

#include "data/model/command-line.h"

char *tt_write_title(const TtSession *session, const TtWriteOptions *options) {
    if (!session->info.title)
        return g_strdup("");
    return options->with_arguments ? g_strdup(session->info.title)
                                   : tt_process_public_title(&session->info);
}

void tt_write_note(const TtWriteOptions *options, const char *format, ...) {
    if (!options->notes)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(options->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
