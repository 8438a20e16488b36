#include "collector/runtime/base/text.h"

size_t tt_length(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

uint64_t tt_hash_text(const char *text) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001B3U;
    return hash;
}

char *tt_after(const char *text, const char *prefix) {
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return (char *)text;
}

char *tt_append(char *at, const char *end, const char *text) {
    while (*text && at < end - 1)
        *at++ = *text++;
    *at = '\0';
    return at;
}

char *tt_append_number(char *at, const char *end, uint64_t number) {
    char digits[21], *first = digits + sizeof digits - 1;
    *first = '\0';
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return tt_append(at, end, first);
}
