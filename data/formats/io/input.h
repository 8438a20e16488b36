// Streams a file to a reader as lines or bytes, undoing gzip and UTF-16 and enforcing the limits.
//
// The first error stays with the input, which from then on reads as ended.
#pragma once

#include "data/formats/io/format.h"
#include "data/util/error.h"

enum { TT_INPUT_HEAD = 1 << 18 }; // The bytes read at a time, and so shown to a recogniser.

// Part of a line. It is not terminated, and holds no NUL.
typedef struct {
    char *start, *end;
} TtText;

TtInput *tt_input_open(const char *path, const TtReadOptions *options, GError **error);
void tt_input_free(TtInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtInput, tt_input_free)

// The file's name, fit for a message.
const char *tt_input_name(const TtInput *input);

// The start of the file, followed by a NUL. Call it before anything is read.
const char *tt_input_head(TtInput *input, gsize *size);

// The next line, less its line ending. It may be changed, and lasts until the next call.
gboolean tt_input_line(TtInput *input, TtText *line);
guint64 tt_input_line_number(const TtInput *input);

// Whether the line last read was ended by the end of the file and not by a newline.
gboolean tt_input_line_is_open(const TtInput *input);

// All of a binary file, which lasts as long as the input; NULL on an error.
const guint8 *tt_input_all(TtInput *input, gsize *size);

// For a format with compression of its own: the size against which limits are to be measured.
void tt_input_set_unpacked_size(TtInput *input, guint64 size);

// Why a compressed or UTF-16 file ended early, as a sentence; NULL if it did not.
const char *tt_input_flaw(const TtInput *input);

// `text` as a string, terminated in place; NULL, with an error, if it is too long for a name.
const char *tt_input_take_name(TtInput *input, TtText text);

// These fail beyond the limits.
gboolean tt_input_check_name(TtInput *input, gsize length);
gboolean tt_input_check_depth(TtInput *input, gsize depth);
gboolean tt_input_reuse(TtInput *input, const char *name); // At each use of a numbered name.

// FALSE once there is an error, or the reading is cancelled.
gboolean tt_input_proceed(TtInput *input);

// Sets the error, behind the file's name and the line being read. Returns FALSE.
gboolean tt_input_fail(TtInput *input, TtError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Notes that the line last read made no sense. tt_input_warn() tells the user.
void tt_input_skip_line(TtInput *input);
void tt_input_warn(const TtInput *input, TtBuilder *builder);

// Hands over the error, if there is one.
gboolean tt_input_finish(TtInput *input, GError **error);
