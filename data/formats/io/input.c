#include "data/formats/io/input.h"

#include "data/formats/io/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct TtInput {
    char *name;
    TtReadOptions options;
    gzFile file;           // zlib passes a file that is not gzip through.
    guint64 size, decoded; // `size` is 0 for a pipe.
    guint chunk;           // The bytes to read at a time.
    GIConv utf16;
    GByteArray *wide; // UTF-16 that is still to be converted.
    GString *buffer;
    gsize consumed;
    gboolean ended, line_is_open, in_line;
    guint64 line_number, skipped, first_skipped, reused;
    const char *flaw;
    GError *error;
};

gboolean tt_input_fail(TtInput *input, TtError code, const char *format, ...) {
    if (input->error)
        return FALSE;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *bytes = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *cause = g_utf8_make_valid(bytes, -1);
    if (input->in_line)
        g_set_error(&input->error, TT_ERROR, (int)code, "%s:%" G_GUINT64_FORMAT ": %s", input->name,
                    input->line_number, cause);
    else
        g_set_error(&input->error, TT_ERROR, (int)code, "%s: %s", input->name, cause);
    return FALSE;
}

gboolean tt_input_proceed(TtInput *input) {
    return !input->error &&
           !g_cancellable_set_error_if_cancelled(input->options.cancellable, &input->error);
}

static gboolean check_size(TtInput *input, guint64 size, guint64 limit) {
    return size <= limit ||
           tt_input_fail(input, TT_ERROR_LIMIT,
                         _("The profile is larger than the limit of %u MiB. Split it, or profile a "
                           "shorter run."),
                         (guint)(limit / TT_MIB));
}

static void note_end(TtInput *input) {
    int code, cause = errno;
    input->ended = TRUE;
    gzerror(input->file, &code);
    if (code == Z_BUF_ERROR)
        input->flaw = _("The gzip data is cut short, so the end of the profile is missing. Copy or "
                        "compress the file again.");
    else if (code == Z_DATA_ERROR)
        tt_input_fail(input, TT_ERROR_DAMAGED,
                      _("The gzip data is damaged. Copy or compress the file again."));
    else if (code != Z_OK)
        tt_input_fail(input, TT_ERROR_FAILED, _("The file cannot be read: %s."), g_strerror(cause));
}

static gsize read_chunk(TtInput *input, void *into) {
    int count = gzread(input->file, into, input->chunk);
    if (count < (int)input->chunk)
        note_end(input);
    count = MAX(count, 0);
    input->decoded += (guint64)count;
    z_off_t packed = gzoffset(input->file);
    if (packed >= 0 && tt_limit_is_bomb((guint64)packed, input->decoded))
        tt_input_fail(input, TT_ERROR_LIMIT,
                      _("The file expands beyond the limit of %d times its size. If it is a real "
                        "profile, decompress it first."),
                      TT_LIMIT_EXPANSION);
    check_size(input, input->decoded, TT_LIMIT_FILE);
    if (input->options.progress && input->size > 0)
        input->options.progress(CLAMP((double)packed / (double)input->size, 0, 1),
                                input->options.progress_data);
    return (gsize)count;
}

static void convert_wide(TtInput *input) {
    gsize used = input->buffer->len, left = input->wide->len, room = left * 2;
    g_string_set_size(input->buffer, used + room);
    char *from = (char *)input->wide->data, *to = input->buffer->str + used;
    gboolean invalid =
        g_iconv(input->utf16, &from, &left, &to, &room) == (gsize)-1 && errno == EILSEQ;
    g_string_truncate(input->buffer, (gsize)(to - input->buffer->str));
    g_byte_array_remove_range(input->wide, 0, input->wide->len - (guint)left);
    if (invalid || (input->ended && left > 0)) {
        input->ended = TRUE;
        input->flaw = _("The UTF-16 text is cut or damaged, so the end of the profile is missing. "
                        "Copy the file again.");
    }
}

// Appends more of the file to the buffer; FALSE at its end.
static gboolean fill(TtInput *input) {
    if (input->ended || !tt_input_proceed(input))
        return FALSE;
    g_string_erase(input->buffer, 0, (gssize)input->consumed);
    input->consumed = 0;
    if (input->wide) {
        guint used = input->wide->len;
        g_byte_array_set_size(input->wide, used + input->chunk);
        g_byte_array_set_size(input->wide, used + read_chunk(input, input->wide->data + used));
        convert_wide(input);
    } else {
        gsize used = input->buffer->len;
        g_string_set_size(input->buffer, used + input->chunk);
        g_string_truncate(input->buffer, used + read_chunk(input, input->buffer->str + used));
    }
    return !input->error;
}

static void take_byte_order_mark(TtInput *input) {
    GString *buffer = input->buffer;
    if (g_str_has_prefix(buffer->str, "\xff\xfe") || g_str_has_prefix(buffer->str, "\xfe\xff")) {
        input->utf16 = g_iconv_open("UTF-8", buffer->str[0] == '\xff' ? "UTF-16LE" : "UTF-16BE");
        input->wide = g_byte_array_append(g_byte_array_new(), (guint8 *)buffer->str, buffer->len);
        g_string_truncate(buffer, 0);
        convert_wide(input);
    }
    if (g_str_has_prefix(buffer->str, "\xef\xbb\xbf"))
        g_string_erase(buffer, 0, 3);
}

TtInput *tt_input_open(const char *path, const TtReadOptions *options, GError **error) {
    gboolean standard = g_str_equal(path, "-");
    g_autoptr(TtInput) input = g_new0(TtInput, 1);
    input->name = standard ? g_strdup(_("standard input")) : g_filename_display_name(path);
    input->options = *options;
    input->buffer = g_string_new(NULL);
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("%s: The file cannot be opened: %s."),
                    input->name, g_strerror(errno));
        return NULL;
    }
    input->file = gzdopen(fd, "rb");
    input->size = S_ISREG(status.st_mode) ? (guint64)status.st_size : 0;
    // A whole buffer would cost a small file more than parsing it does.
    gboolean small = input->size > 0 && input->size < TT_INPUT_HEAD && gzdirect(input->file);
    input->chunk = small ? (guint)input->size + 1 : TT_INPUT_HEAD;
    if (check_size(input, input->size, TT_LIMIT_FILE) && fill(input))
        take_byte_order_mark(input);
    return tt_input_finish(input, error) ? g_steal_pointer(&input) : NULL;
}

void tt_input_free(TtInput *input) {
    if (input->wide) {
        g_iconv_close(input->utf16);
        g_byte_array_unref(input->wide);
    }
    g_clear_pointer(&input->file, gzclose);
    g_string_free(input->buffer, TRUE);
    g_clear_error(&input->error);
    g_free(input->name);
    g_free(input);
}

const char *tt_input_name(const TtInput *input) {
    return input->name;
}

const char *tt_input_head(TtInput *input, gsize *size) {
    *size = input->buffer->len;
    return input->buffer->str;
}

// The length of the next line, which is all in the buffer afterwards.
static gsize buffer_line(TtInput *input) {
    for (gsize searched = 0;;) {
        const char *start = input->buffer->str + input->consumed;
        gsize held = input->buffer->len - input->consumed;
        const char *newline = memchr(start + searched, '\n', held - searched);
        gsize length = newline ? (gsize)(newline - start) : held;
        if (length > TT_LIMIT_LINE)
            tt_input_fail(input, TT_ERROR_LIMIT, _("The line is longer than the limit of %u MiB."),
                          (guint)(TT_LIMIT_LINE / TT_MIB));
        if (newline || !fill(input))
            return length;
        searched = held;
    }
}

gboolean tt_input_line(TtInput *input, TtText *line) {
    input->line_number++;
    input->in_line = TRUE;
    gsize length = buffer_line(input), held = input->buffer->len - input->consumed;
    if (held == 0 || input->error) {
        input->line_number--;
        input->in_line = FALSE;
        return FALSE;
    }
    line->start = input->buffer->str + input->consumed;
    line->end = line->start + length;
    input->line_is_open = length == held;
    input->consumed += MIN(length + 1, held);
    while (line->end > line->start && line->end[-1] == '\r')
        line->end--;
    // A NUL would end a name early and so make it another's; ASCII has SUB for this.
    for (char *nul = line->start; (nul = memchr(nul, 0, (gsize)(line->end - nul)));)
        *nul = '\x1a';
    return TRUE;
}

guint64 tt_input_line_number(const TtInput *input) {
    return input->line_number;
}

gboolean tt_input_line_is_open(const TtInput *input) {
    return input->line_is_open;
}

const guint8 *tt_input_all(TtInput *input, gsize *size) {
    while (check_size(input, MAX(input->size, input->buffer->len), TT_LIMIT_BINARY) && fill(input))
        continue;
    if (input->flaw)
        tt_input_fail(input, TT_ERROR_DAMAGED, "%s", input->flaw);
    *size = input->buffer->len;
    return input->error ? NULL : (const guint8 *)input->buffer->str;
}

void tt_input_set_unpacked_size(TtInput *input, guint64 size) {
    input->decoded = size;
}

const char *tt_input_flaw(const TtInput *input) {
    return input->flaw;
}

gboolean tt_input_check_name(TtInput *input, gsize length) {
    return length <= TT_LIMIT_NAME ||
           tt_input_fail(input, TT_ERROR_LIMIT, _("A name is longer than the limit of %u MiB."),
                         (guint)(TT_LIMIT_NAME / TT_MIB));
}

const char *tt_input_take_name(TtInput *input, TtText text) {
    *text.end = '\0';
    return tt_input_check_name(input, (gsize)(text.end - text.start)) ? text.start : NULL;
}

gboolean tt_input_reuse(TtInput *input, const char *name) {
    gsize length = name ? strlen(name) : 0;
    if (length > TT_LIMIT_SHORT_NAME)
        input->reused += length;
    return input->reused <= TT_LIMIT_FREE_REUSE + input->decoded * TT_LIMIT_REUSE ||
           tt_input_fail(input, TT_ERROR_LIMIT,
                         _("Long names are repeated beyond the limit of %d times the file’s size."),
                         TT_LIMIT_REUSE);
}

gboolean tt_input_check_depth(TtInput *input, gsize depth) {
    return depth <= TT_LIMIT_DEPTH ||
           tt_input_fail(input, TT_ERROR_LIMIT, _("A stack is deeper than the limit of %d frames."),
                         TT_LIMIT_DEPTH);
}

void tt_input_skip_line(TtInput *input) {
    if (input->skipped++ == 0)
        input->first_skipped = input->line_number;
}

void tt_input_warn(const TtInput *input, TtBuilder *builder) {
    if (input->flaw)
        tt_builder_warn(builder, "%s", input->flaw);
    if (input->skipped > 0)
        tt_builder_warn(builder,
                        ngettext("%1$lu line was not understood and is left out: line %2$lu. "
                                 "The file may be damaged or edited.",
                                 "%1$lu lines were not understood and are left out, from line "
                                 "%2$lu on. The file may be damaged or edited.",
                                 input->skipped),
                        (gulong)input->skipped, (gulong)input->first_skipped);
}

gboolean tt_input_finish(TtInput *input, GError **error) {
    if (tt_input_proceed(input))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&input->error));
    return FALSE;
}
