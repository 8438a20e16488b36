// What the user asked to profile, and the remembered requests.
//
// A launch is a dictionary (a{sv}) of the dialog's fields as typed, so that it can be stored as it
// is. Texts: "program", "arguments", "folder", "environment", "clock", "time", "include",
// "exclude", "include-modules", "exclude-modules", "symbols". Booleans: "time-every-call",
// "start-paused", "library-calls", "memory". Numbers (u): "method", "runs", "max-paths",
// "sample-rate", and "pid" to attach.
#pragma once

#include "collector/host/options.h"
#include "data/model/session.h"

typedef struct {
    TtCommand command;
    TtRecordOptions options;
    GPid pid; // 0 to launch the command.
} TtLaunchPlan;

// Fails, with the field's name in the message, on text that cannot be parsed.
gboolean tt_launch_plan(GVariant *launch, TtLaunchPlan *plan, GError **error);
void tt_launch_plan_clear(TtLaunchPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtLaunchPlan, tt_launch_plan_clear)

// Empty if the launch has no such field.
const char *tt_launch_text(GVariant *launch, const char *key);

// The path in a field, with ~ expanded; NULL if it is empty. The inverse makes the field's text.
char *tt_launch_path(GVariant *launch, const char *key);
char *tt_launch_path_text(const char *path);

// The program's file name, and its whole command line.
char *tt_launch_title(GVariant *launch);
char *tt_launch_command_line(GVariant *launch);

// Whether "program" holds a whole command, as pasted from a shell, and not the name of a file.
gboolean tt_launch_is_pasted(GVariant *launch);

// A new launch in which such a command is spread over "environment", "program" and "arguments".
// One that needs a shell, as for a pipe, gets one.
GVariant *tt_launch_spread(GVariant *launch);

// A new launch for the command that a recording names, run in `folder`; NULL if it names none.
GVariant *tt_launch_of_session(const TtSession *session, const char *folder);

// How often the program is to run: at least once.
guint tt_launch_runs(GVariant *launch);

// Newest first (aa{sv}).
GVariant *tt_launches_recall(void);
void tt_launches_remember(GVariant *launch);
