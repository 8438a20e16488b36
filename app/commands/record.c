// ticktree record: runs a program, once or several times, and saves its profile.

#include "app/cli/command.h"
#include "app/recording/recorder.h"
#include "collector/host/process/inspect.h"
#include "collector/host/process/spawn.h"
#include "data/analysis/merge/merge.h"
#include "data/formats/overwrite.h"
#include "data/presentation/crashes.h"
#include "data/util/error.h"

#include <glib/gi18n.h>
#include <sys/wait.h>
#include <unistd.h>

// How long children may outlive the program before that is worth a word.
enum { GRACE_MICROSECONDS = G_USEC_PER_SEC / 2 };

typedef struct {
    TtRecorder recorder;
    TtCommand command;
    int repeat;
    gboolean no_wait;
    int status; // Of the latest run, as from waitpid().
} Record;

static int shell_status(int status) {
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int failure_status(const GError *error) {
    if (g_error_matches(error, TT_ERROR, TT_ERROR_NOT_FOUND))
        return TT_EXIT_NOT_FOUND;
    return g_error_matches(error, TT_ERROR, TT_ERROR_NOT_EXECUTABLE) ? TT_EXIT_NOT_EXECUTABLE
                                                                     : TT_EXIT_RECORD_FAILED;
}

static void await_children(Record *record, TtRecording *recording) {
    TtRecorder *recorder = &record->recorder;
    // The signal that ended the program may be ending its children too.
    gint64 grace_ends = g_get_monotonic_time() + GRACE_MICROSECONDS;
    while (!record->no_wait && g_get_monotonic_time() < grace_ends)
        if (tt_recorder_serve(recorder, recording))
            return;
    if (!record->no_wait && !recorder->stops && !recorder->quiet)
        tt_say(_("The program has ended, and its children are still being recorded. Ctrl-C saves "
                 "the profile now; --no-wait does so unasked."));
    do {
        if (tt_recorder_serve(recorder, recording))
            return;
    } while (!record->no_wait && !recorder->stops);
    if (!recorder->quiet)
        tt_say(_("The program’s children run on, and are no longer recorded."));
}

static TtSession *run_once(Record *record, GError **error) {
    TtRecorder *recorder = &record->recorder;
    g_autoptr(TtRecording) recording =
        tt_recording_launch(&record->command, &recorder->options, error);
    if (!recording)
        return NULL;
    tt_recorder_name_output(recorder, tt_recording_get_pid(recording));
    gboolean over = FALSE;
    while (!over && tt_recording_get_status(recording) == -1)
        over = tt_recorder_serve(recorder, recording);
    if (!over)
        await_children(record, recording);
    g_autoptr(GError) problem = NULL;
    if (!tt_recording_finish(recording, &problem))
        tt_say("%s", problem->message);
    record->status = tt_recording_get_status(recording);
    TtSession *session = tt_recording_snapshot(recording);
    g_autofree char *crash = tt_crash_text(session, tt_crash_find(session));
    if (crash && !recorder->quiet)
        tt_say("%s", crash);
    if (WIFSIGNALED(record->status) && !recorder->stops && !recorder->quiet)
        tt_say(_("The program was ended by signal %d (%s)."), WTERMSIG(record->status),
               g_strsignal(WTERMSIG(record->status)));
    return session;
}

// Sums `first` and the remaining runs. One that ends differently did other work, and would spoil
// the spread, so it is left out and ends the series.
static TtSession *repeat_runs(Record *record, const TtSession *first, off_t input, GError **error) {
    int expected = record->status;
    g_autoptr(TtMerger) merger = tt_merger_new();
    tt_merger_add(merger, first, NULL);
    int done = 1;
    for (; done < record->repeat && !record->recorder.stops && WIFEXITED(expected); done++) {
        if (input >= 0)
            lseek(STDIN_FILENO, input, SEEK_SET);
        g_autoptr(TtSession) session = run_once(record, error);
        if (!session)
            break;
        if (record->status != expected || record->recorder.stops) {
            tt_say(_("Run %d was interrupted or ended differently from the first, and is left "
                     "out."),
                   done + 1);
            break;
        }
        if (!tt_merger_add(merger, session, error))
            break;
    }
    if (done < record->repeat)
        tt_say(ngettext("The profile holds %d of %d run.", "The profile holds %d of %d runs.",
                        (gulong)record->repeat),
               done, record->repeat);
    return tt_merger_take(merger);
}

// Not even --force lets "record -o app ./app" replace the program with its profile.
static gboolean spares_program(const Record *record, GError **error) {
    g_autofree char *program = tt_spawn_resolve(&record->command, NULL);
    if (program && tt_overwrite_replaces(record->recorder.output, program))
        return tt_command_misuse(error, _("“%s” is the program itself. Choose another output."),
                                 record->recorder.output);
    return TRUE;
}

// NULL where the launch will fail, or where it is not worth reading the program to find out.
static const char *foresee_unit(const Record *record, gboolean *has_counts) {
    const TtRecorder *recorder = &record->recorder;
    if (!recorder->saving.append && !g_str_has_suffix(recorder->output, ".log"))
        return NULL;
    g_autoptr(TtInspection) inspection =
        tt_inspect_program(&record->command, &recorder->options, NULL);
    if (!inspection)
        return NULL;
    *has_counts = inspection->method != TT_METHOD_SAMPLE;
    if (!*has_counts)
        return TT_UNIT_NS;
    g_autofree char *path = tt_spawn_resolve(&record->command, NULL);
    g_autoptr(TtElf) program = path ? tt_inspect_open(path) : NULL;
    return program && tt_inspect_takes_own_log(program, recorder->options.method) ? TT_UNIT_TICKS
                                                                                  : TT_UNIT_NS;
}

static gboolean check_output(Record *record, GError **error) {
    gboolean has_counts = TRUE;
    const char *unit = foresee_unit(record, &has_counts);
    return tt_recorder_expect(&record->recorder, getpid(), unit, has_counts, error);
}

// Like a shell, Ticktree looks for a bare name only along PATH.
static void suggest_folder(const char *program, GError **error) {
    if (!g_error_matches(*error, TT_ERROR, TT_ERROR_NOT_FOUND) || strchr(program, '/') ||
        !g_file_test(program, G_FILE_TEST_IS_REGULAR))
        return;
    g_clear_error(error);
    g_set_error(error, TT_ERROR, TT_ERROR_NOT_FOUND,
                _("“%s” is not on the PATH. For the one in this folder, write “./%s”."), program,
                program);
}

static int run(Record *record, GError **error) {
    if (!tt_command_positive("--repeat", record->repeat, error) ||
        !tt_recorder_prepare(&record->recorder, record->command.argv[0], error) ||
        !spares_program(record, error) || !check_output(record, error))
        return TT_EXIT_RECORD_FAILED;
    tt_signal_sentinel_renew(&record->recorder.signals.sentinel);
    off_t input = lseek(STDIN_FILENO, 0, SEEK_CUR);
    g_autoptr(TtSession) first = run_once(record, error);
    if (!first) {
        suggest_folder(record->command.argv[0], error);
        return failure_status(*error);
    }
    g_autoptr(TtSession) all =
        record->repeat > 1 ? repeat_runs(record, first, input, error) : tt_session_ref(first);
    if (!tt_recorder_save(&record->recorder, all) || *error)
        return TT_EXIT_RECORD_FAILED;
    return shell_status(record->status);
}

int tt_command_record(const TtInvocation *invocation, GError **error) {
    Record record = {.recorder.launches = TRUE, .repeat = 1};
    const GOptionEntry entries[] = {
        {"repeat", 'r', 0, G_OPTION_ARG_INT, &record.repeat,
         N_("Run the program N times, and keep the spread between the runs"), N_("N")},
        {"no-wait", 0, 0, G_OPTION_ARG_NONE, &record.no_wait,
         N_("Save when the program ends, even if its children run on"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_set_strict_posix(invocation->context, TRUE);
    tt_recorder_add_options(&record.recorder, invocation);
    g_auto(GStrv) argv = tt_command_parse(invocation, entries, 1, G_MAXUINT, error);
    record.command = (TtCommand){
        .argv = argv, .child_setup = tt_signals_restore, .child_data = &record.recorder.signals};
    int status = argv ? run(&record, error) : TT_EXIT_RECORD_FAILED;
    tt_recorder_clear(&record.recorder);
    return status;
}
