// Reads gmon.out, which a program built with -pg leaves: samples by address, and counted calls.
//
// The records are those of <sys/gmon_out.h>, in the word size and byte order of the program.
#include "data/formats/common/codecs.h"
#include "data/formats/common/import.h"
#include "data/symbols/elf.h"

#include <glib/gi18n.h>
#include <string.h>
#include <sys/gmon_out.h>

// The C library rounds a call's return address down to a multiple of this.
enum { CALLER_ROUNDING = 16 };

typedef struct {
    TtInput *input;
    TtBuilder *builder;
    TtElf *elf;
    guint word;
    gboolean big_endian;
    const guint8 *at, *end;
    gboolean cut, other_build;
} Reader;

gboolean tt_gmon_recognise(const char *head, gsize size) {
    return size >= 8 && g_str_has_prefix(head, GMON_MAGIC) && memchr(head, 0, 8);
}

static gboolean has(Reader *reader, guint64 size) {
    reader->cut |= size > (guint64)(reader->end - reader->at);
    return !reader->cut;
}

static guint64 take(Reader *reader, guint size) {
    guint64 value = 0;
    if (!has(reader, size))
        return 0;
    for (guint i = 0; i < size; i++)
        value = value << 8 | reader->at[reader->big_endian ? i : size - 1 - i];
    reader->at += size;
    return value;
}

static void skip(Reader *reader, guint64 size) {
    if (has(reader, size))
        reader->at += size;
}

// The function at `address`, or if that is padding, the one at `other`.
static TtId function_at(Reader *reader, guint64 address, guint64 other) {
    if (!tt_elf_function_at(reader->elf, address))
        address = other;
    if (tt_elf_function_at(reader->elf, address))
        return tt_elf_add_function(reader->elf, reader->builder, address);
    return tt_unknown_function(reader->builder, tt_elf_add_module(reader->elf, reader->builder));
}

static void take_histogram(Reader *reader) {
    guint64 low = take(reader, reader->word), high = take(reader, reader->word);
    guint64 bins = take(reader, 4), rate = take(reader, 4), code_end;
    skip(reader, sizeof((struct gmon_hist_hdr){0}.dimen) + 1);
    if (reader->cut)
        return;
    tt_builder_session(reader->builder)->info.ticks_per_second = (double)rate;
    if (tt_elf_defines(reader->elf, "etext", &code_end))
        reader->other_build |= high - code_end >= CALLER_ROUNDING;
    guint64 span = high > low ? MIN(high - low, G_MAXUINT32) : 0;
    for (guint64 bin = 0; bin < bins && !reader->cut; bin++) {
        gint64 samples = (gint64)take(reader, 2);
        if (samples == 0)
            continue;
        // A bin on the border of two functions goes whole to one; gprof splits it.
        guint64 start = low + span * bin / bins;
        TtId id = function_at(reader, start + span / bins / 2, start);
        TtFunction *function = tt_builder_edit_function(reader->builder, id);
        function->func = tt_figure_add(function->func, samples);
    }
}

static void take_arc(Reader *reader) {
    guint64 from = take(reader, reader->word), to = take(reader, reader->word);
    gint64 calls = (gint64)take(reader, 4);
    if (reader->cut)
        return;
    reader->other_build |= !tt_elf_function_at(reader->elf, to);
    TtId caller = function_at(reader, from, from + CALLER_ROUNDING - 1);
    TtId callee = function_at(reader, to, to);
    tt_builder_add_edge(reader->builder, caller, callee, calls, TT_UNKNOWN);
    TtFunction *function = tt_builder_edit_function(reader->builder, callee);
    function->calls = tt_figure_add(function->calls, calls);
}

static gboolean take_records(Reader *reader, const guint8 *file) {
    while (reader->at < reader->end && !reader->cut && tt_input_proceed(reader->input)) {
        guint64 tag = take(reader, 1);
        if (tag == GMON_TAG_TIME_HIST)
            take_histogram(reader);
        else if (tag == GMON_TAG_CG_ARC)
            take_arc(reader);
        else if (tag == GMON_TAG_BB_COUNT)
            skip(reader, take(reader, 4) * 2 * reader->word);
        else
            return tt_input_fail(reader->input, TT_ERROR_DAMAGED,
                                 _("No record starts at byte %lu. The file is damaged, or it "
                                   "belongs to another program than the one given."),
                                 (gulong)(reader->at - 1 - file));
    }
    return TRUE;
}

// Calls from outside the program, as to main, are not recorded. Nor is the time below a call.
static void settle_functions(Reader *reader) {
    TtSession *session = tt_builder_session(reader->builder);
    for (guint i = 0; i < session->edges->len; i++) {
        TtFunction *caller =
            tt_builder_edit_function(reader->builder, tt_session_edge(session, i)->caller);
        if (caller->calls == 0) {
            caller->calls = 1;
            caller->flags |= TT_FUNCTION_ROOT;
        }
    }
    for (TtId id = 0; id < session->functions->len; id++) {
        TtFunction *function = tt_builder_edit_function(reader->builder, id);
        function->tree = TT_UNKNOWN;
        if (function->calls == 0)
            function->calls = TT_UNKNOWN;
    }
    for (guint i = 0; i < session->modules->len; i++)
        g_array_index(session->modules, TtModule, i).method =
            tt_builder_intern(reader->builder, "pg");
}

static TtElf *open_program(TtInput *input, const char *path) {
    if (!path) {
        tt_input_fail(input, TT_ERROR_USAGE,
                      _("A gmon.out holds addresses and no names. Name the program that wrote it, "
                        "with --symbols PROGRAM."));
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    TtElf *elf = tt_elf_open(path, &error);
    if (!elf)
        tt_input_fail(input, TT_ERROR_FAILED, _("Its program cannot be read. %s"), error->message);
    return elf;
}

static gboolean was_built_for_gprof(TtElf *elf) {
    static const char *const marks[] = {"__monstartup", "monstartup", "mcount", "_mcount"};
    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
        if (tt_elf_imports(elf, marks[i]) || tt_elf_defines(elf, marks[i], NULL))
            return TRUE;
    return FALSE;
}

gboolean tt_gmon_read(TtInput *input, TtBuilder *builder, const TtReadOptions *options) {
    gsize size;
    const guint8 *file = tt_input_all(input, &size);
    g_autoptr(TtElf) elf = file ? open_program(input, options->symbols) : NULL;
    if (!elf)
        return FALSE;
    const TtElfInfo *info = tt_elf_info(elf);
    Reader reader = {input, builder,           elf, info->bits / 8, info->big_endian,
                     file,  .end = file + size};
    skip(&reader, strlen(GMON_MAGIC));
    if (take(&reader, 4) != GMON_VERSION)
        return tt_input_fail(input, TT_ERROR_UNSUPPORTED,
                             _("This is not version 1 of gmon.out, or it comes from another kind "
                               "of processor than the program does."));
    skip(&reader, sizeof((struct gmon_hdr){0}.spare));
    if (!take_records(&reader, file))
        return FALSE;
    settle_functions(&reader);
    if (reader.other_build || (!info->is_static && !was_built_for_gprof(elf)))
        tt_builder_warn(builder,
                        _("The addresses do not fit %s, so the names are probably wrong. Give the "
                          "very build that wrote the file, or run the program again."),
                        options->symbols);
    if (reader.cut)
        tt_builder_warn(builder, _("The file is cut short, so samples or calls are missing. Copy "
                                   "it again, or run the program again."));
    return tt_input_proceed(input);
}
