// Fuzzes the readers with whole files: all of them, or only that of the format in FUZZ_FORMAT.
#include "data/formats/formats.h"
#include "tests/fuzz/exercise.h"

// Formats are told by content, so a corpus would soon fill with files for the other readers.
static gboolean is_in_format(const char *name, const uint8_t *data, size_t size) {
    g_autoptr(GString) head = g_string_new_len((const char *)data, (gssize)size);
    gsize count;
    const TtFormat *formats = tt_formats_list(&count);
    for (gsize i = 0; i < count; i++)
        if (formats[i].recognise && formats[i].recognise(head->str, head->len))
            return g_str_equal(formats[i].name, name);
    return FALSE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *format = g_getenv("FUZZ_FORMAT");
    if (format && !is_in_format(format, data, size))
        return 0;
    g_autoptr(TtSession) session = read_profile(data, size);
    if (session)
        exercise(session, UINT8_MAX);
    return 0;
}
