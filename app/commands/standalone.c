// ticktree standalone: the helper that libticktree starts, to record a program that runs by itself.

#include "collector/host/standalone.h"
#include "app/cli/command.h"
#include "app/cli/save.h"
#include "collector/host/process/task.h"
#include "data/util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 50, NOTICE_SECONDS = 5 };

typedef struct {
    GPid program;
    TtRecording *recording;
    int listener;
    TtNotice notice;    // The latest.
    TtSession *written; // The snapshot up to which the files are complete, or NULL.
    gboolean program_exited, done;
} Helper;

// Holding on to the program's streams would keep their readers waiting after it has closed them.
static void drop_streams(void) {
    fflush(NULL);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(null, stream);
    close(null);
}

// "-" would mean standard output to the writers, and here only the empty name does.
static const char *output_path(const Helper *helper, int file) {
    const char *name = helper->notice.files[file];
    return !*name ? "-" : g_str_equal(name, "-") ? "./-" : name;
}

static gboolean is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

// Another run may add to the log meanwhile. Whoever writes the order last has then seen that.
static gboolean write_order(const TtSession *own, const char *log, const char *path,
                            GError **error) {
    struct stat before, after;
    if (g_str_equal(log, "-") || stat(log, &after) != 0 || !S_ISREG(after.st_mode))
        return tt_formats_write(own, "trace-def", path, NULL, error);
    do {
        before = after;
        g_autoptr(TtSession) merged = tt_formats_read(log, NULL, error);
        if (!merged || !tt_formats_write(merged, "trace-def", path, NULL, error))
            return FALSE;
    } while (!g_str_equal(path, "-") && stat(log, &after) == 0 && !is_same_file(&before, &after));
    return TRUE;
}

static gboolean has_calls(const TtSession *session) {
    for (TtId id = 0; id < session->functions->len; id++)
        if (tt_session_function(session, id)->calls > 0)
            return TRUE;
    return FALSE;
}

static void write_files(Helper *helper) {
    g_autoptr(TtSession) now = tt_recording_snapshot(helper->recording);
    g_autoptr(TtSession) news =
        helper->written ? tt_standalone_remainder(now, helper->written) : tt_session_ref(now);
    if (helper->written && !has_calls(news))
        return;
    g_autoptr(GError) error = NULL;
    const char *log = output_path(helper, TT_LOG_FILE);
    gboolean saved = tt_save_log(news, log, &error);
    if (!saved || !write_order(news, log, output_path(helper, TT_DEF_FILE), &error))
        tt_say("%s", error->message);
    if (!saved)
        tt_save_rescue(news);
    g_clear_pointer(&helper->written, tt_session_unref);
    helper->written = g_steal_pointer(&now);
}

// The files are written as the program exits, and again as each child that outlives it does.
static void on_exit_notice(Helper *helper, GPid sender) {
    helper->program_exited |= sender == helper->program || tt_task_has_ended(helper->program);
    if (!helper->program_exited)
        return;
    helper->done = !tt_standalone_has_several(helper->recording);
    write_files(helper);
}

static gboolean receive(int channel, TtNotice *notice) {
    int streams[G_N_ELEMENTS(notice->streams)];
    union {
        char bytes[CMSG_SPACE(sizeof streams)];
        struct cmsghdr header;
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){notice, sizeof *notice},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(channel, &message, MSG_CMSG_CLOEXEC) != sizeof *notice)
        return FALSE;
    gsize count =
        message.msg_controllen ? (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    memcpy(streams, CMSG_DATA(&control.header), count * sizeof(int));
    for (gsize i = 0; i < count; i++) {
        dup2(streams[i], notice->streams[i] == STDOUT_FILENO ? STDOUT_FILENO : STDERR_FILENO);
        close(streams[i]);
    }
    for (int file = 0; file < TT_FILES; file++)
        notice->files[file][PATH_MAX - 1] = '\0';
    return TRUE;
}

// Anyone can connect. A program that has changed its user may still exit, but not name files.
static void serve(Helper *helper, int channel) {
    struct ucred peer;
    TtNotice notice;
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = NOTICE_SECONDS},
               sizeof(struct timeval));
    if (getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        (peer.uid != geteuid() && peer.pid != helper->program) || !receive(channel, &notice))
        return;
    if (peer.uid == geteuid())
        helper->notice = notice;
    if (notice.exiting)
        on_exit_notice(helper, peer.pid);
    drop_streams();
    send(channel, "", 1, MSG_NOSIGNAL);
}

static gboolean greet(Helper *helper, GError **error) {
    TtGreeting greeting = {TT_PROTOCOL_VERSION, .address.sun_family = AF_UNIX,
                           .address_size = sizeof greeting.address};
    helper->recording = tt_standalone_begin(helper->program, &greeting, error);
    if (!helper->recording)
        return FALSE;
    // Binding no more than the family has the kernel choose an address, with no file to remove.
    struct sockaddr *address = (struct sockaddr *)&greeting.address;
    helper->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (bind(helper->listener, address, sizeof(sa_family_t)) == 0 &&
        listen(helper->listener, SOMAXCONN) == 0 &&
        getsockname(helper->listener, address, &greeting.address_size) == 0 &&
        send(TT_GREETING_DESCRIPTOR, &greeting, sizeof greeting, MSG_NOSIGNAL) > 0)
        return close(TT_GREETING_DESCRIPTOR) == 0;
    g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                _("Cannot reach the program: %s. This command is only for libticktree to run."),
                g_strerror(errno));
    return FALSE;
}

static void run(Helper *helper) {
    while (!helper->done) {
        if (poll(&(struct pollfd){helper->listener, POLLIN, 0}, 1, POLL_MILLISECONDS) > 0) {
            int channel = accept4(helper->listener, NULL, NULL, SOCK_CLOEXEC);
            serve(helper, channel);
            close(channel);
        } else if (tt_task_has_ended(helper->program) && tt_recording_wait(helper->recording, 0)) {
            // The last process crashed, or left by _exit() or exec.
            if (helper->notice.files[TT_LOG_FILE][0] || helper->notice.files[TT_DEF_FILE][0])
                write_files(helper);
            return;
        }
    }
}

int tt_command_standalone(const TtInvocation *invocation, GError **error) {
    g_auto(GStrv) operands = tt_command_parse(invocation, NULL, 1, 1, error);
    Helper helper = {.program = operands ? tt_command_pid(operands[0], error) : 0};
    if (!helper.program)
        return TT_EXIT_ERROR;
    // It is started with all signals blocked. In a session of its own, none meant for the program
    // will reach it.
    setsid();
    (void)signal(SIGPIPE, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    close_range(TT_GREETING_DESCRIPTOR + 1, ~0U, 0);
    if (greet(&helper, error)) {
        drop_streams();
        run(&helper);
    }
    g_clear_pointer(&helper.written, tt_session_unref);
    g_clear_pointer(&helper.recording, tt_recording_unref);
    return *error ? TT_EXIT_ERROR : 0;
}
