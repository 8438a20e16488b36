#include "ui/recording/launch.h"

#include "data/model/command-line.h"
#include "data/util/error.h"
#include "ui/util/settings.h"

#include <glib/gi18n.h>

enum { MOST_REMEMBERED = 10 };

#define URI_START "file://"

const char *tt_launch_text(GVariant *launch, const char *key) {
    const char *text = "";
    g_variant_lookup(launch, key, "&s", &text);
    return text;
}

char *tt_launch_path(GVariant *launch, const char *key) {
    const char *text = tt_launch_text(launch, key);
    if (g_str_has_prefix(text, URI_START))
        return g_filename_from_uri(text, NULL, NULL);
    if (g_str_equal(text, "~") || g_str_has_prefix(text, "~/"))
        return g_strconcat(g_get_home_dir(), text + 1, NULL);
    return *text ? g_strdup(text) : NULL;
}

// An entry holds only UTF-8, so other bytes go through a URI.
char *tt_launch_path_text(const char *path) {
    return g_utf8_validate(path, -1, NULL) ? g_strdup(path) : g_filename_to_uri(path, NULL, NULL);
}

// Splits a field into words as a shell does. An empty one gives NULL.
static gboolean split(GVariant *launch, const char *key, const char *field, GStrv *words,
                      GError **error) {
    g_autoptr(GError) failure = NULL;
    if (g_shell_parse_argv(tt_launch_text(launch, key), NULL, words, &failure) ||
        g_error_matches(failure, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING))
        return TRUE;
    g_set_error(error, TT_ERROR, TT_ERROR_USAGE, _("A quotation mark in “%s” is not closed."),
                field);
    return FALSE;
}

static gboolean plan_arguments(GVariant *launch, TtCommand *command, GError **error) {
    g_autofree char *program = tt_launch_path(launch, "program");
    g_auto(GStrv) arguments = NULL;
    if (!split(launch, "arguments", _("Arguments"), &arguments, error))
        return FALSE;
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, program ? program : "");
    if (arguments)
        g_strv_builder_addv(argv, (const char **)arguments);
    command->argv = g_strv_builder_end(argv);
    command->folder = tt_launch_path(launch, "folder");
    return TRUE;
}

static gboolean plan_environment(GVariant *launch, TtCommand *command, GError **error) {
    g_auto(GStrv) settings = NULL;
    if (!split(launch, "environment", _("Environment"), &settings, error))
        return FALSE;
    command->environment = g_environ_setenv(g_get_environ(), "TERM", "xterm-256color", TRUE);
    for (char **setting = settings; setting && *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        if (!parts[0] || !*parts[0] || !parts[1]) {
            g_set_error(error, TT_ERROR, TT_ERROR_USAGE,
                        _("“%s” in the environment is not of the form NAME=value."), *setting);
            return FALSE;
        }
        command->environment = g_environ_setenv(command->environment, parts[0], parts[1], TRUE);
    }
    return TRUE;
}

static gboolean plan_options(GVariant *launch, TtRecordOptions *options, GError **error) {
    gboolean library_calls = TRUE;
    g_variant_lookup(launch, "library-calls", "b", &library_calls);
    options->no_library_calls = !library_calls;
    g_variant_lookup(launch, "time-every-call", "b", &options->time_every_call);
    g_variant_lookup(launch, "memory", "b", &options->memory);
    g_variant_lookup(launch, "start-paused", "b", &options->start_paused);
    g_variant_lookup(launch, "max-paths", "u", &options->max_paths);
    g_variant_lookup(launch, "sample-rate", "u", &options->sample_rate);
    guint method = TT_METHOD_AUTO;
    g_variant_lookup(launch, "method", "u", &method);
    options->method = MIN(method, TT_METHOD_SAMPLE);
    const char *clock = tt_launch_text(launch, "clock");
    options->clock = *clock ? g_strdup(clock) : NULL;
    options->symbols = tt_launch_path(launch, "symbols");
    return split(launch, "time", _("Time These Functions"), &options->time, error) &&
           split(launch, "include", _("Only These Functions"), &options->include, error) &&
           split(launch, "exclude", _("Leave Out These Functions"), &options->exclude, error) &&
           split(launch, "include-modules", _("Also These Modules"), &options->include_modules,
                 error) &&
           split(launch, "exclude-modules", _("Leave Out These Modules"), &options->exclude_modules,
                 error);
}

gboolean tt_launch_plan(GVariant *launch, TtLaunchPlan *plan, GError **error) {
    g_variant_lookup(launch, "pid", "u", &plan->pid);
    return plan_arguments(launch, &plan->command, error) &&
           plan_environment(launch, &plan->command, error) &&
           plan_options(launch, &plan->options, error);
}

void tt_launch_plan_clear(TtLaunchPlan *plan) {
    g_strfreev(plan->command.argv);
    g_strfreev(plan->command.environment);
    g_free((char *)plan->command.folder);
    tt_record_options_clear(&plan->options);
}

char *tt_launch_title(GVariant *launch) {
    g_autofree char *program = tt_launch_path(launch, "program");
    return g_filename_display_basename(program ? program : "");
}

char *tt_launch_command_line(GVariant *launch) {
    return g_strchomp(g_strjoin(" ", tt_launch_text(launch, "program"),
                                tt_launch_text(launch, "arguments"), NULL));
}

guint tt_launch_runs(GVariant *launch) {
    guint runs = 1;
    g_variant_lookup(launch, "runs", "u", &runs);
    return MAX(runs, 1);
}

gboolean tt_launch_is_pasted(GVariant *launch) {
    g_autofree char *program = tt_launch_path(launch, "program");
    g_autofree char *folder = tt_launch_path(launch, "folder");
    if (!program || !strpbrk(tt_launch_text(launch, "program"), " \t\n'\""))
        return FALSE;
    g_autofree char *base = g_canonicalize_filename(folder ? folder : ".", NULL);
    g_autofree char *path = g_canonicalize_filename(program, base);
    return !g_file_test(path, G_FILE_TEST_EXISTS);
}

// One word as a shell reads it, where nothing in it is for the shell to expand or to act on.
#define PLAIN_WORD "(?:[^\\s'\"\\\\|&;<>()$`*?]|\\\\.|'[^']*+'|\"(?:[^\"\\\\$`]|\\\\.)*+\")++"

GVariant *tt_launch_spread(GVariant *launch) {
    if (!tt_launch_is_pasted(launch))
        return g_variant_ref(launch);
    g_autoptr(GString) text = g_string_new(tt_launch_text(launch, "program"));
    g_string_replace(text, "\\\n", " ", 0);
    const char *command = g_strstrip(text->str);
    command += g_str_has_prefix(command, "$ ") ? 2 : 0;
    g_autoptr(GRegex) simple = g_regex_new("^\\s*((?:\\w+=(?:" PLAIN_WORD ")?\\s+)*+)(" PLAIN_WORD
                                           ")\\s*((?:(?!~)" PLAIN_WORD "\\s*)*+)$",
                                           0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(launch);
    if (g_regex_match(simple, command, 0, &match)) {
        g_autofree char *settings = g_match_info_fetch(match, 1),
                        *word = g_match_info_fetch(match, 2);
        g_autofree char *arguments = g_match_info_fetch(match, 3),
                        *program = g_shell_unquote(word, NULL);
        g_autofree char *all =
            g_strstrip(g_strjoin(" ", tt_launch_text(launch, "environment"), settings, NULL));
        g_variant_dict_insert(&fields, "environment", "s", all);
        g_variant_dict_insert(&fields, "program", "s", program ? program : word);
        g_variant_dict_insert(&fields, "arguments", "s", arguments ? arguments : "");
    } else {
        g_autofree char *quoted = g_shell_quote(command);
        g_autofree char *arguments = g_strconcat("-c ", quoted, NULL);
        g_variant_dict_insert(&fields, "program", "s", "sh");
        g_variant_dict_insert(&fields, "arguments", "s", arguments);
    }
    return g_variant_ref_sink(g_variant_dict_end(&fields));
}

// The system's libraries are counted only on request, so that request is made again.
static char *counted_libraries(const TtSession *session) {
    GString *names = g_string_new(NULL);
    for (TtId id = 0; id < session->modules->len; id++) {
        const TtModule *module = tt_session_module(session, id);
        if (!module->functions_covered || !module->path ||
            !g_regex_match_simple("^(/usr)?/lib(64)?/[\\w/+.-]*\\.so[\\d.]*$", module->path,
                                  G_REGEX_RAW, 0))
            continue;
        g_string_append_printf(names, "%s%s", names->len ? " " : "",
                               tt_session_module_name(session, id));
    }
    return g_string_free(names, FALSE);
}

GVariant *tt_launch_of_session(const TtSession *session, const char *folder) {
    const TtInfo *info = &session->info;
    if (!info->method || !info->title)
        return NULL;
    g_autofree char *first = tt_process_first_word(info->title);
    g_autofree char *program = tt_process_program(info->title);
    g_autofree char *arguments = g_strchug(g_strdup(info->title + strlen(first)));
    g_autofree char *place = tt_launch_path_text(folder ? folder : "");
    gboolean sampled = g_str_equal(info->method, "sample");
    g_autofree char *libraries = sampled ? g_strdup("") : counted_libraries(session);
    g_autofree char *modules = g_utf8_make_valid(libraries, -1);
    return g_variant_ref_sink(g_variant_new_parsed(
        "{'program': <%s>, 'arguments': <%s>, 'folder': <%s>, 'runs': <%u>, 'method': <%u>, "
        "'time-every-call': <%b>, 'include-modules': <%s>, 'memory': <%b>}",
        program, arguments, place, info->runs, sampled ? TT_METHOD_SAMPLE : TT_METHOD_AUTO,
        info->every_call, modules, session->allocations->len > 0));
}

GVariant *tt_launches_recall(void) {
    return g_settings_get_value(tt_settings_get(), "launches");
}

void tt_launches_remember(GVariant *launch) {
    g_autoptr(GVariant) earlier = tt_launches_recall();
    g_autofree char *line = tt_launch_command_line(launch);
    GVariantBuilder launches = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    g_variant_builder_add_value(&launches, launch);
    for (gsize i = 0, kept = 1; i < g_variant_n_children(earlier) && kept < MOST_REMEMBERED; i++) {
        g_autoptr(GVariant) other = g_variant_get_child_value(earlier, i);
        g_autofree char *other_line = tt_launch_command_line(other);
        if (g_str_equal(line, other_line))
            continue;
        g_variant_builder_add_value(&launches, other);
        kept++;
    }
    g_settings_set_value(tt_settings_get(), "launches", g_variant_builder_end(&launches));
}
