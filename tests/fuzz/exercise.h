// What the fuzz targets share: reading bytes as a file, and using the session as the product does.
#pragma once

#include "data/model/session.h"

#include <stdint.h>

// The path of a file that holds these bytes until the next call.
const char *as_file(const void *bytes, size_t size);

// NULL if the bytes are refused. A gmon.out is read against the program that FUZZ_SYMBOLS names.
TtSession *read_profile(const void *bytes, size_t size);

// Passes one event of the session through one analysis or writer, or through none for most values
// of `choice`: all of them together would cost a hundred times the reading. With FUZZ_THOROUGH set,
// through all.
void exercise(const TtSession *whole, uint8_t choice);

// libFuzzer's entry point.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
