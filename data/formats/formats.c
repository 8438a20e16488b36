#include "data/formats/formats.h"

#include "data/analysis/inlining/inlining.h"
#include "data/formats/common/codecs.h"
#include "data/formats/io/input.h"
#include "data/formats/io/output.h"
#include "data/model/command-line.h"
#include "data/model/events.h"

#include <glib/gi18n.h>

static const char *needs_counts(const TtSession *session) {
    return session->functions->len == 0 || tt_session_has_counts(session)
               ? NULL
               : _("This format is made of call counts, and a sampled profile has none.");
}

// Recognisers are tried in this order, so the surest come first and folded stacks last.
static const TtFormat formats[] = {
    {.name = "ticktree",
     .label = N_("Ticktree session"),
     .description = N_("The whole profile, to open again in Ticktree."),
     .file_name = "profile.ticktree",
     .binary = TRUE,
     .is_session = TRUE,
     .may_be_empty = TRUE,
     .recognise = tt_ticktree_recognise,
     .read = tt_ticktree_read,
     .write = tt_ticktree_write},
    {.name = "trace-log",
     .label = N_("D profile (trace.log)"),
     .description = N_("Calls and times, as the D runtime’s profiler writes them."),
     .file_name = "trace.log",
     .recognise = tt_trace_log_recognise,
     .read = tt_trace_log_read,
     .write = tt_trace_log_write,
     .obstacle = needs_counts},
    {.name = "trace-def",
     .label = N_("D link order (trace.def)"),
     .description = N_("The classic link order, as the D runtime’s profiler writes it."),
     .file_name = "trace.def",
     .link_order = TRUE,
     .ranks = TRUE,
     .write = tt_trace_def_write},
    {.name = "symbol-order",
     .label = N_("Link order for lld"),
     .description = N_("For lld’s --symbol-ordering-file."),
     .file_name = "symbol-order.txt",
     .link_order = TRUE,
     .ranks = TRUE,
     .write = tt_symbol_order_write},
    {.name = "section-order",
     .label = N_("Link order for gold"),
     .description = N_("For gold’s --section-ordering-file."),
     .file_name = "section-order.txt",
     .link_order = TRUE,
     .ranks = TRUE,
     .write = tt_section_order_write},
    {.name = "linker-script",
     .label = N_("Link order for GNU ld"),
     .description = N_("A script for GNU ld’s -T, which adds to the default one."),
     .file_name = "order.ld",
     .link_order = TRUE,
     .ranks = TRUE,
     .write = tt_linker_script_write},
    {.name = "gmon",
     .label = N_("gprof data (gmon.out)"),
     .description = N_("Samples and call counts from a program built with -pg."),
     .file_name = "gmon.out",
     .binary = TRUE,
     .recognise = tt_gmon_recognise,
     .read = tt_gmon_read},
    {.name = "callgrind",
     .label = N_("Callgrind"),
     .description = N_("The call graph with its costs, for KCachegrind."),
     .file_name = "callgrind.out",
     .names_programs = TRUE,
     .may_be_empty = TRUE,
     .recognise = tt_callgrind_recognise,
     .has_events = TRUE,
     .read = tt_callgrind_read,
     .write = tt_callgrind_write},
    {.name = "pprof",
     .label = N_("pprof"),
     .description = N_("Call paths, for pprof and for fleet profilers."),
     .file_name = "profile.pb.gz",
     .binary = TRUE,
     .recognise = tt_pprof_recognise,
     .has_events = TRUE,
     .read = tt_pprof_read,
     .ranks = TRUE,
     .write = tt_pprof_write},
    {.name = "perf-script",
     .label = N_("perf script"),
     .description = N_("Samples, as “perf script” prints them."),
     .file_name = "perf.txt",
     .recognise = tt_perf_script_recognise,
     .has_events = TRUE,
     .read = tt_perf_script_read},
    {.name = "folded",
     .label = N_("Folded stacks"),
     .description = N_("One call path a line, for flame graph tools."),
     .file_name = "profile.folded",
     .recognise = tt_folded_recognise,
     .read = tt_folded_read,
     .ranks = TRUE,
     .write = tt_folded_write},
    {.name = "speedscope",
     .label = N_("speedscope"),
     .description = N_("The samples of each thread in order, for speedscope."),
     .file_name = "profile.speedscope.json",
     .names_programs = TRUE,
     .ranks = TRUE,
     .write = tt_speedscope_write},
    {.name = "chrome",
     .label = N_("Timeline (Chrome trace)"),
     .description =
         N_("Samples over time and the longest calls, for Perfetto and chrome://tracing."),
     .file_name = "trace.json",
     .names_programs = TRUE,
     .obstacle = tt_chrome_obstacle,
     .write = tt_chrome_write},
    {.name = "firefox",
     .label = N_("Timeline (Firefox Profiler)"),
     .description = N_("Samples over time and the longest calls, for profiler.firefox.com."),
     .file_name = "profile.firefox.json",
     .names_programs = TRUE,
     .obstacle = tt_firefox_obstacle,
     .write = tt_firefox_write},
    {.name = "dot",
     .label = N_("Call graph (DOT)"),
     .description = N_("The heaviest part of the call graph, for Graphviz."),
     .file_name = "profile.dot",
     .names_programs = TRUE,
     .ranks = TRUE,
     .write = tt_dot_write},
    {.name = "svg",
     .label = N_("Flame graph (SVG)"),
     .description = N_("A picture of the call paths, for any browser."),
     .file_name = "flame.svg",
     .names_programs = TRUE,
     .ranks = TRUE,
     .write = tt_svg_write},
};

const TtFormat *tt_formats_list(gsize *count) {
    *count = G_N_ELEMENTS(formats);
    return formats;
}

static char *list_names(gboolean written) {
    GString *names = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (written ? formats[i].write != NULL : formats[i].read != NULL)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", formats[i].name);
    return g_string_free(names, FALSE);
}

const TtFormat *tt_formats_find_writer(const char *name, GError **error) {
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].write && g_str_equal(formats[i].name, name))
            return &formats[i];
    g_autofree char *names = list_names(TRUE), *asked = g_utf8_make_valid(name, -1);
    g_set_error(error, TT_ERROR, TT_ERROR_USAGE,
                _("Ticktree does not write the format “%s”. Choose one of: %s."), asked, names);
    return NULL;
}

const char *tt_format_obstacle(const TtFormat *format, const TtSession *session) {
    return format->obstacle ? format->obstacle(session) : NULL;
}

// What a file is that people open by mistake, and what to open instead; NULL for any other.
static const char *explain_mistake(const char *head) {
    static const struct {
        const char *start, *advice;
    } mistakes[] = {
        {"\177ELF", N_("This is a program, not a profile. To profile it, use Profile in the "
                       "window or “ticktree record”.")},
        {"PERFILE2", N_("This is perf’s raw data. Open the output of “perf script” instead.")},
        {"FUNCTIONS", N_("This is a link order, not a profile. Open the trace.log beside it.")},
        {"PK\3\4", N_("This is a zip archive. Unpack it, and open the profile inside.")},
        {"\3757zXZ", N_("This file is compressed, and not with gzip. Decompress it first.")},
        {"\x28\xb5\x2f\xfd",
         N_("This file is compressed, and not with gzip. Decompress it first.")},
        {"BZh", N_("This file is compressed, and not with gzip. Decompress it first.")},
    };
    gsize blank = strspn(head, " \t\r\n");
    for (gsize i = 0; i < G_N_ELEMENTS(mistakes); i++)
        if (g_str_has_prefix(head + blank, mistakes[i].start))
            return _(mistakes[i].advice);
    return NULL;
}

// The same for a file that a recogniser could accept, and its reader would then misread.
static const char *explain_lookalike(const char *head, gsize size) {
    enum { TAR_MAGIC_OFFSET = 257 };
    if (size > TAR_MAGIC_OFFSET && g_str_has_prefix(head + TAR_MAGIC_OFFSET, "ustar") &&
        head[TAR_MAGIC_OFFSET - 1] == '\0')
        return _("This is a tar archive. Unpack it, and open the profile inside.");
    if (tt_pprof_is_legacy(head, size))
        return _(
            "This is a profile in one of pprof’s legacy formats. Convert it with “pprof -proto "
            "PROGRAM FILE >profile.pb.gz”, and open that.");
    if (strlen(head) == size && !strchr(head, '\n') && strcspn(head, "\r") + 1 < size)
        return _("The lines end in carriage returns alone. Convert them to newlines, as "
                 "mac2unix does.");
    return NULL;
}

static const TtFormat *recognise(TtInput *input) {
    gsize size;
    const char *head = tt_input_head(input, &size), *lookalike = explain_lookalike(head, size);
    if (strspn(head, " \t\r\n") == size && !tt_input_flaw(input)) {
        tt_input_fail(
            input, TT_ERROR_EMPTY,
            _("The file is empty. The program may have ended before it wrote its profile."));
        return NULL;
    }
    if (lookalike) {
        tt_input_fail(input, TT_ERROR_UNKNOWN_FORMAT, "%s", lookalike);
        return NULL;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].recognise && formats[i].recognise(head, size))
            return &formats[i];
    const char *advice = tt_input_flaw(input) ? tt_input_flaw(input) : explain_mistake(head);
    g_autofree char *names = list_names(FALSE);
    if (advice)
        tt_input_fail(input, TT_ERROR_UNKNOWN_FORMAT, "%s", advice);
    else
        tt_input_fail(input, TT_ERROR_UNKNOWN_FORMAT,
                      _("This is not a profile in any format that Ticktree reads (%s)."), names);
    return NULL;
}

const TtFormat *tt_formats_identify(const char *path) {
    g_autoptr(TtInput) input = tt_input_open(path, &(TtReadOptions){0}, NULL);
    const TtFormat *format = input ? recognise(input) : NULL;
    // Any list of words and numbers reads as folded stacks of one frame each.
    if (format && format->read == tt_folded_read && !strchr(tt_input_head(input, &(gsize){0}), ';'))
        return NULL;
    return format;
}

static void read_into(TtBuilder *builder, TtInput *input, const TtReadOptions *options) {
    const TtFormat *format = recognise(input);
    if (!format)
        return;
    TtSession *draft = tt_builder_session(builder);
    g_autofree char *title = g_path_get_basename(tt_input_name(input));
    draft->info.title = draft->info.public_title = tt_builder_intern(builder, title);
    draft->info.format = tt_builder_intern(builder, format->name);
    if (!format->read(input, builder, options))
        return;
    tt_input_warn(input, builder);
    g_autoptr(GError) lack = NULL;
    if (options->event && !format->has_events &&
        !tt_event_find(&draft->info, options->event, &(TtEventId){0}, &lack)) {
        tt_input_fail(input, TT_ERROR_USAGE, "%s", lack->message);
        return;
    }
    if (options->ticks_per_second > 0 && g_str_equal(draft->info.unit, TT_UNIT_TICKS))
        draft->info.ticks_per_second = options->ticks_per_second;
    if (draft->functions->len == 0 && !format->may_be_empty)
        tt_input_fail(input, TT_ERROR_EMPTY,
                      _("This %s file holds no functions. It may be cut short, or the run may have "
                        "been too brief to measure."),
                      format->name);
}

TtSession *tt_formats_read(const char *path, const TtReadOptions *options, GError **error) {
    static const TtReadOptions defaults;
    options = options ? options : &defaults;
    g_autoptr(TtInput) input = tt_input_open(path, options, error);
    if (!input)
        return NULL;
    g_autoptr(TtBuilder) builder = tt_builder_new(TT_UNIT_SAMPLES);
    read_into(builder, input, options);
    return tt_input_finish(input, error) ? tt_builder_finish(g_steal_pointer(&builder)) : NULL;
}

static gboolean has_arguments(const TtSession *session) {
    g_autofree char *title = tt_process_public_title(&session->info);
    return g_strcmp0(title, session->info.title) != 0;
}

gboolean tt_formats_write(const TtSession *session, const char *format, const char *path,
                          const TtWriteOptions *options, GError **error) {
    static const TtWriteOptions defaults;
    options = options ? options : &defaults;
    const TtFormat *row = tt_formats_find_writer(format, error);
    if (!row)
        return FALSE;
    const char *obstacle = tt_format_obstacle(row, session);
    if (obstacle) {
        g_set_error(error, TT_ERROR, TT_ERROR_UNSUPPORTED,
                    _("The profile cannot be written as %s. %s"), row->name, obstacle);
        return FALSE;
    }
    if (row->names_programs && !options->with_arguments && has_arguments(session))
        tt_write_note(options,
                      _("The program’s arguments are left out, since they may be secret."));
    g_autoptr(TtSession) rows =
        tt_inlining_apply(session, row->link_order ? TT_INLINING_NONE : TT_INLINING_AS_IS);
    g_autoptr(TtOutput) output =
        tt_output_open(path, row->is_session ? TT_OUTPUT_PRIVATE : TT_OUTPUT_SHARED, error);
    return output && row->write(rows, tt_output_stream(output), options, error) &&
           !g_cancellable_set_error_if_cancelled(options->cancellable, error) &&
           tt_output_commit(output, options->backup, error);
}

gboolean tt_formats_check_output(const char *path, GError **error) {
    return tt_output_check(path, error);
}
