// ticktree export: writes profiles in another tool's format.

#include "app/cli/command.h"
#include "app/cli/input.h"
#include "app/cli/save.h"
#include "data/analysis/link-order/link-order.h"
#include "data/formats/overwrite.h"

#include <glib/gi18n.h>

static void describe_formats(GOptionContext *context) {
    g_autoptr(GString) text = g_string_new(_("Formats:"));
    gsize count;
    const TtFormat *formats = tt_formats_list(&count);
    for (gsize i = 0; i < count; i++)
        if (formats[i].write)
            g_string_append_printf(text, "\n  %-14s %s", formats[i].name,
                                   _(formats[i].description));
    g_option_context_set_description(context, text->str);
}

// A format's usual file name, or else its ending, where a bare ".txt" or ".json" says too little.
static const char *guess_format(const char *path) {
    static const char *const endings[][2] = {
        {".ticktree", "ticktree"},
        {".log", "trace-log"},
        {".def", "trace-def"},
        {".ld", "linker-script"},
        {".callgrind", "callgrind"},
        {".pb.gz", "pprof"},
        {".pprof", "pprof"},
        {".folded", "folded"},
        {".speedscope.json", "speedscope"},
        {".trace.json", "chrome"},
        {".dot", "dot"},
        {".gv", "dot"},
        {".svg", "svg"},
    };
    g_autofree char *base = g_path_get_basename(path), *name = g_ascii_strdown(base, -1);
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i][0]))
            return endings[i][1];
    gsize count;
    const TtFormat *formats = tt_formats_list(&count);
    for (gsize i = 0; i < count; i++)
        if (formats[i].write && g_str_has_prefix(name, formats[i].file_name))
            return formats[i].name;
    return NULL;
}

static const TtFormat *choose_format(const char *name, const char *output, const char *order,
                                     GError **error) {
    name = name || !output ? name : guess_format(output);
    if (!name) {
        tt_command_misuse(error, _("Name a format with --format, or an output such as “-o "
                                   "flame.svg”. “ticktree export --help” lists the formats."));
        return NULL;
    }
    const TtFormat *format = tt_formats_find_writer(name, error);
    if (format && order && !format->link_order) {
        tt_command_misuse(error, _("--order applies only to link orders, and “%s” is none."), name);
        return NULL;
    }
    return format;
}

static gboolean check_output(const char *path, const TtFormat *format, char **files,
                             const char *symbols, gboolean force, char **backup, GError **error) {
    if ((format->binary || !g_str_equal(path, "-")) && !tt_save_check(path, error))
        return FALSE;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)files);
    if (symbols)
        g_strv_builder_add(builder, symbols);
    g_auto(GStrv) inputs = g_strv_builder_end(builder);
    return tt_overwrite_check_export(path, format->name, (const char *const *)inputs, force, backup,
                                     error) ||
           tt_save_suggest_force(error);
}

int tt_command_export(const TtInvocation *invocation, GError **error) {
    g_autofree char *name = NULL, *output = NULL, *order = NULL, *backup = NULL;
    gboolean force = FALSE, with_arguments = FALSE;
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &name,
         N_("The format to write, unless the output’s name tells it"), N_("FORMAT")},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         N_("The file to write, instead of standard output"), N_("FILE")},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force,
         N_("Replace the output file even if it is a session or an input"), NULL},
        {"with-arguments", 0, 0, G_OPTION_ARG_NONE, &with_arguments,
         N_("Name programs with their arguments, which may be secret"), NULL},
        {"order", 0, 0, G_OPTION_ARG_FILENAME, &order,
         N_("The algorithm for a link order: classic or cluster"), N_("ORDER")},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(TtInputOptions) input = {0};
    tt_command_add_options(invocation, entries);
    tt_input_options_add_filter(&input, invocation);
    tt_input_options_add(&input, invocation);
    describe_formats(invocation->context);
    g_auto(GStrv) files = tt_command_parse(invocation, NULL, 1, G_MAXUINT, error);
    const TtFormat *format = files ? choose_format(name, output, order, error) : NULL;
    const char *path = output ? output : "-";
    if (!format || !check_output(path, format, files, input.symbols, force, &backup, error))
        return TT_EXIT_ERROR;

    if (format->link_order) {
        input.inlined = FALSE;
        input.not_inlined = TRUE;
    }
    g_autoptr(TtSession) session = tt_input_options_load(&input, files, format->ranks, error);
    if (!session)
        return TT_EXIT_ERROR;
    tt_input_say_warnings(session);
    TtWriteOptions options = {.order = order, .with_arguments = with_arguments, .backup = backup};
    if (!tt_save_as(session, format->name, path, options, error))
        return TT_EXIT_ERROR;
    tt_save_mention_backup(backup);
    g_autofree char *flags =
        g_str_equal(path, "-") ? NULL : tt_link_order_flags(format->name, path);
    if (flags)
        tt_say(_("To apply the order, build with: %s"), flags);
    return 0;
}
