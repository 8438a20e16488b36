#include "data/presentation/crashes.h"

#include "data/model/command-line.h"
#include "data/presentation/labels.h"

#include <glib/gi18n.h>
#include <signal.h>
#include <sys/wait.h>

enum { LONGEST_NAME = 60 };

static const TtProcess *process_of(const TtSession *session, TtId id) {
    return &g_array_index(session->processes, TtProcess, id);
}

// Where no place is known, the status still tells of a crash.
static int crash_signal(const TtProcess *process) {
    int number =
        process->status != -1 && WIFSIGNALED(process->status) ? WTERMSIG(process->status) : 0;
    gboolean is_crash = number == SIGILL || number == SIGABRT || number == SIGBUS ||
                        number == SIGFPE || number == SIGSEGV;
    return is_crash ? number : process->crash.signal;
}

TtId tt_crash_find(const TtSession *session) {
    for (TtId id = 0; id < session->processes->len; id++)
        if (crash_signal(process_of(session, id)))
            return id;
    return TT_NO_ID;
}

static char *label_of(const char *name) {
    return tt_label_fit_name(name, &(TtLabelSpace){TT_LABEL_BRIEF, .room = LONGEST_NAME});
}

static char *place_of(const TtCrash *crash) {
    g_autofree char *name = label_of(crash->function);
    g_autofree char *file = crash->file ? g_filename_display_basename(crash->file) : NULL;
    g_autofree char *place =
        file ? g_strdup_printf("%s (%s:%u)", name, file, crash->line) : g_strdup(name);
    g_autofree char *callee = crash->callee ? label_of(crash->callee) : NULL;
    return callee ? g_strdup_printf(_("%s, called by %s"), callee, place) : g_steal_pointer(&place);
}

char *tt_crash_text(const TtSession *session, TtId id) {
    const TtProcess *process = id < session->processes->len ? process_of(session, id) : NULL;
    if (!process || !crash_signal(process))
        return NULL;
    const char *cause = g_strsignal(crash_signal(process));
    g_autofree char *place = process->crash.function ? place_of(&process->crash) : NULL;
    if (process->parent == TT_NO_ID || process->pid == process_of(session, 0)->pid)
        return place ? g_strdup_printf(_("The program crashed in %s: %s."), place, cause)
                     : g_strdup_printf(_("The program crashed: %s."), cause);
    g_autofree char *path = tt_process_program(process->command ? process->command : "");
    g_autofree char *name = g_filename_display_basename(path ? path : "");
    return place
               ? g_strdup_printf(_("The child process “%s” crashed in %s: %s."), name, place, cause)
               : g_strdup_printf(_("The child process “%s” crashed: %s."), name, cause);
}
