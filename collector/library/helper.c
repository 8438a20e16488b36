#include "collector/library/helper.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libintl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define _(text) dgettext(GETTEXT_PACKAGE, text)

enum { SPAWNER_STACK = 16384 };

typedef struct {
    char path[PATH_MAX];
    char **environment;
    posix_spawn_file_actions_t actions;
    int error;
    char pid[16];
} Launch;

static uid_t helper_user;

void tt_helper_complain(const char *cause, const char *detail) {
    dprintf(STDERR_FILENO, "ticktree: %s (%s)\n", cause, detail);
}

// The command is looked for relative to this library, installed or in the build folder, and then
// left to the PATH.
static void find_command(char *path) {
    static const char *const places[] = {TT_LIBDIR_TO_BINDIR, "../../app"};
    char library[PATH_MAX];
    Dl_info self;
    if (dladdr(places, &self) && realpath(self.dli_fname, library)) {
        *strrchr(library, '/') = '\0';
        for (size_t i = 0; i < sizeof places / sizeof *places; i++)
            if (snprintf(path, PATH_MAX, "%s/%s/ticktree", library, places[i]) < PATH_MAX &&
                access(path, X_OK) == 0)
                return;
    }
    snprintf(path, PATH_MAX, "ticktree");
}

// What the program preloads may itself be instrumented, and would have the helper start another.
static char **copy_environment(void) {
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            copy[kept++] = environ[i];
    return copy;
}

static int spawn_and_end(void *data) {
    Launch *launch = data;
    char *words[] = {"ticktree", "standalone", launch->pid, NULL};
    launch->error =
        posix_spawnp(NULL, launch->path, &launch->actions, NULL, words, launch->environment);
    return 0;
}

// The helper's parent is a child that ends at once, and that is made to send no signal as it does.
// It shares the program's memory, so no handler may run in it.
static void spawn_orphan(Launch *launch) {
    static _Alignas(16) char stack[SPAWNER_STACK];
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t spawner = clone(spawn_and_end, stack + sizeof stack, CLONE_VM | CLONE_VFORK, launch);
    if (spawner < 0)
        launch->error = errno;
    else
        waitpid(spawner, NULL, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static int launch_helper(int channel) {
    Launch launch = {.environment = copy_environment()};
    find_command(launch.path);
    snprintf(launch.pid, sizeof launch.pid, "%d", getpid());
    posix_spawn_file_actions_init(&launch.actions);
    launch.error =
        posix_spawn_file_actions_adddup2(&launch.actions, channel, TT_GREETING_DESCRIPTOR);
    if (!launch.error)
        spawn_orphan(&launch);
    posix_spawn_file_actions_destroy(&launch.actions);
    free(launch.environment);
    return launch.error;
}

bool tt_helper_start(TtGreeting *greeting) {
    int channel[2] = {-1, -1};
    helper_user = geteuid();
    int error = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) == 0
                    ? launch_helper(channel[1])
                    : errno;
    close(channel[1]);
    ssize_t size = error ? 0 : TEMP_FAILURE_RETRY(recv(channel[0], greeting, sizeof *greeting, 0));
    close(channel[0]);
    if (error)
        tt_helper_complain(_("No trace.log will be written, because the command “ticktree” could "
                             "not be run. Install it beside libticktree or on the PATH."),
                           strerror(error));
    return size == sizeof *greeting && greeting->version == TT_PROTOCOL_VERSION;
}

// If the helper has died, anyone could have taken its address.
static bool reach_helper(int channel, const TtGreeting *greeting) {
    struct ucred peer;
    return TEMP_FAILURE_RETRY(connect(channel, (const struct sockaddr *)&greeting->address,
                                      greeting->address_size)) == 0 &&
           getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == helper_user;
}

bool tt_helper_tell(const TtGreeting *greeting, TtNotice *notice) {
    union {
        char bytes[CMSG_SPACE(sizeof notice->streams)];
        struct cmsghdr header;
    } control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){notice, sizeof *notice}, .msg_iovlen = 1};
    size_t count = 0;
    for (int stream = STDOUT_FILENO; notice->exiting && stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) >= 0)
            notice->streams[count++] = stream;
    if (count > 0) {
        control.header = (struct cmsghdr){CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), notice->streams, count * sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(count * sizeof(int));
    }
    char done;
    int channel = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    bool told = reach_helper(channel, greeting) &&
                TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL)) > 0 &&
                TEMP_FAILURE_RETRY(recv(channel, &done, 1, 0)) == 1;
    close(channel);
    return told;
}
