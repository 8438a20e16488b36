// Fuzzes the body of a .ticktree file, behind the checksum that would stop any mutation. Such a
// file can hold any session, so this target also fuzzes the analyses and the writers: the input's
// first byte chooses one.
#include "data/formats/native/layout.h"
#include "tests/fuzz/exercise.h"

#include <zlib.h>

// Setting zlib up anew for each input would take longer than reading it.
static void append_stored(GByteArray *file, const uint8_t *data, size_t size) {
    static z_stream stream;
    g_assert_cmpint(stream.state ? deflateReset(&stream) : deflateInit(&stream, Z_NO_COMPRESSION),
                    ==, Z_OK);
    guint used = file->len;
    stream.next_in = (Bytef *)data;
    stream.avail_in = (uInt)size;
    stream.avail_out = (uInt)compressBound(size);
    stream.next_out = g_byte_array_set_size(file, used + stream.avail_out)->data + used;
    g_assert_cmpint(deflate(&stream, Z_FINISH), ==, Z_STREAM_END);
    g_byte_array_set_size(file, used + (guint)stream.total_out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    uint8_t choice = *data++;
    size--;
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(file, (const guint8 *)TT_FILE_MAGIC, TT_FILE_MAGIC_SIZE);
    g_byte_array_append(file, (guint8 *)&(guint32){GUINT32_TO_LE(TT_FILE_VERSION)}, 4);
    append_stored(file, data, size);
    g_byte_array_append(file, (guint8 *)&(guint64){GUINT64_TO_LE(size)}, 8);
    guint32 checksum = GUINT32_TO_LE(crc32_z(0, file->data, file->len));
    g_byte_array_append(file, (guint8 *)&checksum, 4);
    g_autoptr(TtSession) session = read_profile(file->data, file->len);
    if (session)
        exercise(session, choice);
    return 0;
}
