// The few string functions that the runtime needs, as it may not use libc's; see system.h.
#pragma once

#include <stddef.h>
#include <stdint.h>

size_t tt_length(const char *text);
uint64_t tt_hash_text(const char *text);

// What follows `prefix` in `text`, or NULL if it does not begin so.
char *tt_after(const char *text, const char *prefix);

// Append to a string, as far as there is room before `end`. They return the new terminator.
char *tt_append(char *at, const char *end, const char *text);
char *tt_append_number(char *at, const char *end, uint64_t number);
