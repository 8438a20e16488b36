#include "collector/host/process/spawn.h"

#include "collector/host/process/descriptor-limit.h"
#include "data/model/command-line.h"
#include "data/util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static gboolean fail_to_run(const char *program, int number, GError **error) {
    g_autofree char *name = g_filename_display_name(program);
    g_set_error(error, TT_ERROR, number == ENOENT ? TT_ERROR_NOT_FOUND : TT_ERROR_NOT_EXECUTABLE,
                _("Cannot run “%s”: %s"), name, g_strerror(number));
    return FALSE;
}

char *tt_spawn_resolve(const TtCommand *command, GError **error) {
    g_autofree char *folder =
        g_canonicalize_filename(command->folder ? command->folder : ".", NULL);
    if (command->folder && !g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_autofree char *name = g_filename_display_name(folder);
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("The folder “%s” does not exist."), name);
        return NULL;
    }
    const char *program = command->argv[0];
    const char *search =
        command->environment ? g_environ_getenv(command->environment, "PATH") : g_getenv("PATH");
    if (strchr(program, '/'))
        search = g_path_is_absolute(program) ? "/" : ".";
    g_auto(GStrv) places = g_strsplit(search ? search : "/bin:/usr/bin", ":", -1);
    int number = ENOENT;
    for (char **place = places; *place && *program; place++) {
        g_autofree char *path =
            g_build_filename(g_path_is_absolute(*place) ? "" : folder, *place, program, NULL);
        if (access(path, X_OK) == 0 && !g_file_test(path, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&path);
        if (access(path, F_OK) == 0)
            number = EACCES;
    }
    fail_to_run(program, number, error);
    return NULL;
}

// Gives the child what a terminal emulator would: its own session, streams and default signals.
static gboolean enter_terminal(const char *terminal, int channel) {
    setsid();
    int device = open(terminal, O_RDWR);
    if (device < 0 || ioctl(device, TIOCSCTTY, 0) != 0)
        return FALSE;
    for (int stream = 0; stream < 3; stream++)
        dup2(device, stream);
    close_range(3, channel - 1, 0);
    close_range(channel + 1, ~0U, 0);
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0;
}

// Runs between fork and exec, so it keeps to async-signal-safe calls.
G_GNUC_NORETURN static void run_child(const TtCommand *command, const char *path, int channel) {
    char go;
    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
        _exit(125);
    if ((!command->terminal || enter_terminal(command->terminal, channel)) &&
        (!command->folder || chdir(command->folder) == 0)) {
        tt_descriptor_limit_restore();
        if (command->child_setup)
            command->child_setup(command->child_data);
        execvpe(path, command->argv, command->environment ? command->environment : environ);
    }
    int number = errno;
    send(channel, &number, sizeof number, MSG_NOSIGNAL);
    _exit(126);
}

gboolean tt_spawn(TtRecording *recording, const TtCommand *command, TtSpawnReady ready,
                  GError **error) {
    g_autofree char *path = tt_spawn_resolve(command, error);
    if (!path)
        return FALSE;
    int channel[2] = {-1, -1};
    GPid pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 ? fork() : -1;
    if (pid == 0) {
        close(channel[0]);
        run_child(command, path, channel[1]);
    }
    if (pid < 0)
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("Cannot start a process: %s"),
                    g_strerror(errno));
    close(channel[1]);
    recording->title = tt_process_command(command->argv);
    recording->pid = pid;
    recording->own_group = command->terminal != NULL;
    gboolean started = pid > 0 && (!ready || ready(recording, error));
    int number;
    if (started && send(channel[0], "", 1, MSG_NOSIGNAL) == 1 &&
        TEMP_FAILURE_RETRY(read(channel[0], &number, sizeof number)) == sizeof number)
        started = fail_to_run(command->argv[0], number, error);
    close(channel[0]);
    if (!started && pid > 0) {
        kill(pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    }
    recording->launched = started;
    return started;
}
