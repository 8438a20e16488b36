#include "app/recording/recorder.h"

#include "app/cli/input.h"
#include "app/cli/output-name.h"
#include "collector/host/clocks.h"
#include "data/model/events.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>
#include <unistd.h>

enum { WAIT_MICROSECONDS = 10000, NOT_GIVEN = G_MININT };

void tt_recorder_clear(TtRecorder *recorder) {
    tt_record_options_clear(&recorder->options);
    tt_signal_sentinel_clear(&recorder->signals.sentinel);
    g_free(recorder->output);
    g_free(recorder->path);
    g_free(recorder->method);
}

void tt_recorder_add_options(TtRecorder *recorder, const TtInvocation *invocation) {
    TtRecordOptions *options = &recorder->options;
    recorder->max_paths = recorder->rate = NOT_GIVEN;
    const GOptionEntry output[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &recorder->output,
         // xgettext:no-c-format
         N_("The file to write; %p is the process id, %h the host, %r the MPI rank"), N_("FILE")},
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry entries[] = {
        {"method", 'm', 0, G_OPTION_ARG_FILENAME, &recorder->method,
         N_("How to measure: auto, hooks, patch or sample"), N_("METHOD")},
        {"clock", 0, 0, G_OPTION_ARG_FILENAME, &options->clock,
         N_("The timers’ clock, tsc or wall; or cpu, to report running time only"), N_("CLOCK")},
        {"time", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->time,
         N_("Time each call of the functions that match, however short"), N_("PATTERN")},
        {"time-every-call", 0, 0, G_OPTION_ARG_NONE, &options->time_every_call,
         N_("Time every call, for a count on every path; it slows the program"), NULL},
        {"include", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->include,
         N_("Count only the functions that match"), N_("PATTERN")},
        {"exclude", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->exclude,
         N_("Leave out the functions that match"), N_("PATTERN")},
        {"include-module", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->include_modules,
         N_("Also count inside the libraries that match"), N_("PATTERN")},
        {"exclude-module", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->exclude_modules,
         N_("Leave out the modules that match"), N_("PATTERN")},
        {"no-library-calls", 0, 0, G_OPTION_ARG_NONE, &options->no_library_calls,
         N_("Do not count calls into other libraries"), NULL},
        {"memory", 0, 0, G_OPTION_ARG_NONE, &options->memory,
         N_("Record allocations and leaks too"), NULL},
        {"max-paths", 0, 0, G_OPTION_ARG_INT, &recorder->max_paths,
         N_("Keep at most this many call paths"), N_("N")},
        {"rate", 0, 0, G_OPTION_ARG_INT, &recorder->rate, N_("Samples per second"), N_("HZ")},
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME, &options->symbols,
         N_("Name samples from an ELF file, nm output or a perf map"), N_("FILE")},
        {"paused", 0, 0, G_OPTION_ARG_NONE, &options->start_paused,
         N_("Start paused, until “ticktree control resume” or the program resumes"), NULL},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &recorder->quiet, N_("Print only warnings and errors"),
         NULL},
        G_OPTION_ENTRY_NULL,
    };
    tt_command_add_options(invocation, output);
    tt_save_add_options(&recorder->saving, invocation);
    tt_command_add_options(invocation, entries);
}

static gboolean take_count(const char *option, int given, guint *count, GError **error) {
    *count = (guint)MAX(given, 0);
    return given == NOT_GIVEN || tt_command_positive(option, given, error);
}

static gboolean check_options(TtRecorder *recorder, GError **error) {
    static const char *const methods[] = {[TT_METHOD_AUTO] = "auto",
                                          [TT_METHOD_HOOKS] = "hooks",
                                          [TT_METHOD_PATCH] = "patch",
                                          [TT_METHOD_SAMPLE] = "sample",
                                          NULL};
    TtRecordOptions *options = &recorder->options;
    int method = tt_command_choose("--method", recorder->method, methods, error);
    options->method = (TtMethod)MAX(method, 0);
    if (options->memory && options->method == TT_METHOD_SAMPLE)
        return tt_command_misuse(error, _("--method sample leaves the program alone, so it cannot "
                                          "record allocations. Leave out one of the two."));
    g_autofree char *fallback = NULL; // The session will carry it.
    return method >= 0 && (!options->clock || tt_clock_choose(options->clock, &fallback, error)) &&
           take_count("--max-paths", recorder->max_paths, &options->max_paths, error) &&
           take_count("--rate", recorder->rate, &options->sample_rate, error);
}

// The program shares the stream, but stands still meanwhile.
static void show_progress(const char *path, double part, GObject *unused) {
    g_autofree char *name = g_filename_display_basename(path);
    if (part == 0)
        tt_say(_("Preparing to count the calls of “%s”. The next recording will start sooner."),
               name);
    else if (isatty(STDERR_FILENO) && part < 1)
        g_printerr("\r\033[K%.0f%%", 100 * part);
    else if (isatty(STDERR_FILENO))
        g_printerr("\r\033[K");
}

gboolean tt_recorder_prepare(TtRecorder *recorder, const char *program, GError **error) {
    if (!tt_signals_take(&recorder->signals, error) || !check_options(recorder, error))
        return FALSE;
    recorder->saving.quiet = recorder->quiet;
    recorder->options.on_progress = recorder->quiet ? NULL : show_progress;
    if (!recorder->output)
        recorder->output = tt_output_name_default(program);
    if (!recorder->saving.append && tt_output_name_collides(recorder->output))
        tt_say(_("Warning: every MPI rank writes “%s”, and only the last one’s profile will "
                 "remain. Put %%r in the name, or use --append."),
               recorder->output);
    g_autofree char *likely = tt_output_name_expand(recorder->output, getpid(), error);
    return likely && tt_save_check(likely, error);
}

gboolean tt_recorder_expect(TtRecorder *recorder, GPid pid, const char *unit, gboolean has_counts,
                            GError **error) {
    g_autofree char *likely = tt_output_name_expand(recorder->output, pid, NULL);
    return tt_save_check_format(likely, has_counts, error) &&
           tt_save_check_overwrite(likely, &recorder->saving, error) &&
           (!recorder->saving.append || tt_save_check_sum(likely, unit, has_counts, error));
}

void tt_recorder_name_output(TtRecorder *recorder, GPid pid) {
    if (recorder->path)
        return;
    recorder->path = tt_output_name_expand(recorder->output, pid, NULL);
    if (recorder->options.start_paused && !recorder->quiet)
        tt_say(_("Paused. To begin measuring, run: ticktree control resume %d"), getpid());
}

static gboolean save_snapshot(TtRecorder *recorder, TtRecording *recording) {
    g_autoptr(TtSession) session = tt_recording_snapshot(recording);
    g_autofree char *path = tt_output_name_snapshot(recorder->path);
    g_autoptr(GError) error = NULL;
    if (!tt_save(session, path, &(TtSaveOptions){0}, &error))
        tt_say("%s", error->message);
    else if (!recorder->quiet)
        tt_say(_("Saved a snapshot as “%s”."), path);
    return error == NULL;
}

static gboolean obey(TtRecorder *recorder, TtRecording *recording, int request) {
    switch (request) {
    case TT_CONTROL_PAUSE:
    case TT_CONTROL_RESUME:
        tt_recording_set_paused(recording, request == TT_CONTROL_PAUSE);
        return TRUE;
    case TT_CONTROL_RESET:
        tt_recording_reset(recording);
        return TRUE;
    case TT_CONTROL_SNAPSHOT:
        return save_snapshot(recorder, recording);
    default:
        return FALSE;
    }
}

gboolean tt_recorder_serve(TtRecorder *recorder, TtRecording *recording) {
    gboolean over = tt_recording_wait(recording, WAIT_MICROSECONDS);
    struct signalfd_siginfo signal;
    while (tt_signals_next(&recorder->signals, &signal)) {
        if ((int)signal.ssi_signo == TT_CONTROL_SIGNAL && signal.ssi_code == SI_QUEUE) {
            union sigval answer = {.sival_int = obey(recorder, recording, signal.ssi_int)};
            if (signal.ssi_pid > 0)
                sigqueue((pid_t)signal.ssi_pid, TT_CONTROL_SIGNAL, answer);
            continue;
        }
        recorder->stops += (guint)tt_signals_is_stop(&recorder->signals, &signal);
        if (recorder->launches &&
            tt_signals_has_missed(&recorder->signals, &signal, tt_recording_get_pid(recording)))
            tt_recording_signal(recording, (int)signal.ssi_signo);
    }
    return over;
}

static void warn_of_idle_options(const TtRecorder *recorder, const TtSession *session) {
    const TtRecordOptions *options = &recorder->options;
    if (!session->info.times_sampled && (recorder->rate != NOT_GIVEN || options->symbols))
        tt_say(_("Warning: %s applies only to samples, and this run’s times come from timers. "
                 "--method sample takes them from samples."),
               options->symbols ? "--symbols" : "--rate");
    if (options->method == TT_METHOD_SAMPLE && (options->time || options->time_every_call))
        tt_say(_("Warning: %s has no effect with --method sample, which times no single calls."),
               options->time ? "--time" : "--time-every-call");
    if (session->functions->len == 0 && options->include && !options->start_paused)
        tt_say(_("Warning: no function that ran matches --include. Give a whole name, or a "
                 "pattern with * for the parts left out."));
}

gboolean tt_recorder_save(TtRecorder *recorder, const TtSession *session) {
    g_autoptr(GError) error = NULL;
    gboolean saved = tt_save(session, recorder->path, &recorder->saving, &error);
    tt_input_say_warnings(session);
    warn_of_idle_options(recorder, session);
    guint count = session->functions->len;
    g_autoptr(TtSession) shown =
        tt_event_select(session, tt_event_choose(&session->info, NULL, TRUE));
    g_autofree char *total = tt_units_total(shown);
    if (!saved) {
        tt_say("%s", error->message);
        tt_save_rescue(session);
    } else if (!recorder->quiet) {
        tt_say(recorder->saving.append ? ngettext("Added %u function (%s) to “%s”.",
                                                  "Added %u functions (%s) to “%s”.", count)
                                       : ngettext("Saved %u function (%s) as “%s”.",
                                                  "Saved %u functions (%s) as “%s”.", count),
               count, total, recorder->path);
    }
    return saved;
}
