// What every fuzz target does with a file: reads it, and passes the result through the
// analyses behind the views, and through each writer.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Returns whether the file could be read.
bool exercise(const void *file, size_t size);

// libFuzzer's entry point.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
