// Fuzzes the body of a .ticktree file, behind the checksum that would stop any mutation.
#include "data/formats/ticktree-layout.h"
#include "tests/fuzz/exercise.h"

#include <zlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uLongf packed_size = compressBound(size);
    g_autofree Bytef *packed = g_malloc(packed_size);
    g_assert_cmpint(compress2(packed, &packed_size, data, size, Z_NO_COMPRESSION), ==, Z_OK);
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(file, (const guint8 *)TT_FILE_MAGIC, TT_FILE_MAGIC_SIZE);
    g_byte_array_append(file, (guint8 *)&(guint32){GUINT32_TO_LE(TT_FILE_VERSION)}, 4);
    g_byte_array_append(file, packed, packed_size);
    g_byte_array_append(file, (guint8 *)&(guint64){GUINT64_TO_LE(size)}, 8);
    guint32 checksum = GUINT32_TO_LE(crc32_z(0, file->data, file->len));
    g_byte_array_append(file, (guint8 *)&checksum, 4);
    exercise(file->data, file->len);
    return 0;
}
