#include "collector/host/sample/sources/wait-call.h"

#include "collector/host/process/sockets.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

// Where a call's arguments say what it waits for.
typedef enum {
    NOWHERE,
    DESCRIPTOR,
    EITHER_END, // Of a copy from the first argument to another.
    PATH,
    POLL_LIST,
    SELECT_SETS,
    EPOLL,
    ADDRESS,
    PROCESS,
    FILE_CONTROL,
    FUTEX,
} Clue;

typedef struct {
    gint64 number;
    TtWaitKind kind; // TT_WAIT_OTHER leaves it to the descriptor.
    Clue clue;
    guint argument;
} Call;

// clang-format off
#define CALL(name, kind, clue, argument) {SYS_##name, TT_WAIT_##kind, clue, argument}
#define ON_DESCRIPTOR(name) CALL(name, OTHER, DESCRIPTOR, 0)
#define ON_PATH(name, argument) CALL(name, FILE, PATH, argument)
#define PLAIN(name, kind) CALL(name, kind, NOWHERE, 0)

static const Call calls[] = {
    CALL(futex, CONDITION, FUTEX, 0), PLAIN(semop, CONDITION), PLAIN(semtimedop, CONDITION),
    PLAIN(nanosleep, SLEEP), PLAIN(clock_nanosleep, SLEEP),
    ON_DESCRIPTOR(read), ON_DESCRIPTOR(readv), ON_DESCRIPTOR(pread64), ON_DESCRIPTOR(preadv),
    ON_DESCRIPTOR(preadv2), ON_DESCRIPTOR(write), ON_DESCRIPTOR(writev), ON_DESCRIPTOR(pwrite64),
    ON_DESCRIPTOR(pwritev), ON_DESCRIPTOR(pwritev2), ON_DESCRIPTOR(vmsplice),
    ON_DESCRIPTOR(recvfrom), ON_DESCRIPTOR(recvmsg), ON_DESCRIPTOR(recvmmsg),
    ON_DESCRIPTOR(sendto), ON_DESCRIPTOR(sendmsg), ON_DESCRIPTOR(sendmmsg),
    ON_DESCRIPTOR(accept), ON_DESCRIPTOR(accept4), CALL(connect, SOCKET, ADDRESS, 1),
    ON_DESCRIPTOR(fsync), ON_DESCRIPTOR(fdatasync), ON_DESCRIPTOR(sync_file_range),
    ON_DESCRIPTOR(syncfs), ON_DESCRIPTOR(ftruncate), ON_DESCRIPTOR(fallocate),
    ON_DESCRIPTOR(getdents64), ON_DESCRIPTOR(fstat), ON_DESCRIPTOR(lseek), ON_DESCRIPTOR(ioctl),
    ON_DESCRIPTOR(readahead), ON_DESCRIPTOR(fchmod), ON_DESCRIPTOR(copy_file_range),
    CALL(sendfile, OTHER, EITHER_END, 1), CALL(splice, OTHER, EITHER_END, 2),
    CALL(tee, OTHER, EITHER_END, 1),
    CALL(flock, LOCK, DESCRIPTOR, 0), CALL(fcntl, OTHER, FILE_CONTROL, 0),
    CALL(ppoll, OTHER, POLL_LIST, 0), CALL(pselect6, OTHER, SELECT_SETS, 0),
    CALL(epoll_pwait, OTHER, EPOLL, 0), CALL(epoll_pwait2, OTHER, EPOLL, 0),
    ON_PATH(openat, 1), ON_PATH(openat2, 1), ON_PATH(newfstatat, 1), ON_PATH(statx, 1),
    ON_PATH(faccessat, 1), ON_PATH(faccessat2, 1), ON_PATH(unlinkat, 1), ON_PATH(mkdirat, 1),
    ON_PATH(renameat2, 1), ON_PATH(readlinkat, 1), ON_PATH(linkat, 1), ON_PATH(truncate, 0),
    ON_PATH(execve, 0), ON_PATH(statfs, 0),
    PLAIN(sync, FILE), PLAIN(msync, FILE), PLAIN(close, FILE), PLAIN(io_getevents, FILE),
    PLAIN(io_submit, FILE),
    CALL(wait4, CHILD, PROCESS, 0), CALL(waitid, CHILD, PROCESS, 1),
    PLAIN(clone, CHILD), PLAIN(clone3, CHILD), // As vfork().
    PLAIN(rt_sigtimedwait, EVENT), PLAIN(rt_sigsuspend, EVENT), PLAIN(io_uring_enter, EVENT),
    PLAIN(msgrcv, EVENT), PLAIN(msgsnd, EVENT), PLAIN(mq_timedreceive, EVENT),
    PLAIN(mq_timedsend, EVENT),
#ifdef __x86_64__
    CALL(poll, OTHER, POLL_LIST, 0), CALL(select, OTHER, SELECT_SETS, 0),
    CALL(epoll_wait, OTHER, EPOLL, 0), PLAIN(pause, EVENT), PLAIN(vfork, CHILD),
    ON_PATH(open, 0), ON_PATH(creat, 0), ON_PATH(stat, 0), ON_PATH(lstat, 0), ON_PATH(access, 0),
    ON_PATH(unlink, 0), ON_PATH(mkdir, 0), ON_PATH(rmdir, 0), ON_PATH(rename, 0),
    ON_PATH(renameat, 1), ON_PATH(readlink, 0), ON_PATH(link, 0),
#endif
};
// clang-format on

static TtWaitTarget describe_poll(TtDescriptors *descriptors, GPid tid, const guint64 *arguments) {
    struct pollfd list[4 * TT_MOST_DESCRIPTORS];
    int numbers[G_N_ELEMENTS(list)];
    guint listed = (guint)MIN(arguments[1], G_N_ELEMENTS(list)), count = 0;
    if (listed > 0 && !tt_task_peek(tid, arguments[0], list, listed * sizeof *list))
        return (TtWaitTarget){TT_WAIT_EVENT, 0, NULL};
    for (guint i = 0; i < listed; i++)
        if (list[i].fd >= 0)
            numbers[count++] = list[i].fd;
    return tt_descriptors_describe_any(descriptors, tid, numbers, count);
}

static TtWaitTarget describe_select(TtDescriptors *descriptors, GPid tid,
                                    const guint64 *arguments) {
    fd_set sets[3] = {0};
    int end = CLAMP((int)arguments[0], 0, FD_SETSIZE), numbers[TT_MOST_DESCRIPTORS];
    guint count = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(sets); i++)
        if (arguments[i + 1])
            tt_task_peek(tid, arguments[i + 1], &sets[i], (gsize)(end + 7) / 8);
    for (int at = 0; at < end && count < G_N_ELEMENTS(numbers); at++)
        if (FD_ISSET(at, &sets[0]) || FD_ISSET(at, &sets[1]) || FD_ISSET(at, &sets[2]))
            numbers[count++] = at;
    return tt_descriptors_describe_any(descriptors, tid, numbers, count);
}

static char *read_path(GPid tid, guint64 address) {
    char path[1024];
    gssize length = tt_task_read_memory(tid, address, path, sizeof path);
    return length > 0 && *path ? g_strndup(path, (gsize)length) : NULL;
}

static char *read_address(GPid tid, const guint64 *arguments) {
    struct sockaddr_storage address = {0};
    tt_task_peek(tid, arguments[1], &address,
                 MIN((guint32)arguments[2], sizeof(struct sockaddr_un)));
    g_autofree char *text = tt_socket_address_text(&address);
    return text ? g_strconcat(address.ss_family == AF_UNIX ? "unix " : "tcp ", text, NULL) : NULL;
}

// The id is as the program's namespace has it, so it counts only if it leads to a child.
static char *read_child_name(GPid pid, GPid child) {
    TtTaskStatus status;
    return child > 0 && tt_task_status(child, child, &status) && status.parent == pid
               ? g_strdup(status.name)
               : NULL;
}

static TtWaitTarget follow(TtDescriptors *descriptors, GPid pid, GPid tid, const Call *call,
                           const guint64 *arguments) {
    guint64 argument = arguments[call->argument];
    TtWaitTarget target = {call->kind, 0, NULL};
    switch (call->clue) {
    case DESCRIPTOR:
    case FILE_CONTROL:
        target = tt_descriptors_describe(descriptors, tid, (int)argument);
        if (call->kind == TT_WAIT_LOCK ||
            (call->clue == FILE_CONTROL &&
             ((int)arguments[1] == F_SETLKW || (int)arguments[1] == F_OFD_SETLKW)))
            target.kind = TT_WAIT_LOCK;
        if (call->number == SYS_accept || call->number == SYS_accept4)
            target.flags |= TT_WAIT_FOR_CLIENTS;
        return target;
    case EITHER_END:
        return tt_descriptors_describe_any(descriptors, tid,
                                           (const int[]){(int)arguments[0], (int)argument}, 2);
    case POLL_LIST:
        return describe_poll(descriptors, tid, arguments);
    case SELECT_SETS:
        return describe_select(descriptors, tid, arguments);
    case EPOLL:
        return tt_descriptors_describe_epoll(descriptors, pid, tid, (int)argument);
    case PATH:
        target.name = read_path(tid, argument);
        return target;
    case ADDRESS:
        target.name = read_address(tid, arguments);
        return target;
    case PROCESS:
        if (call->number != SYS_waitid || (int)arguments[0] == P_PID)
            target.name = read_child_name(pid, (GPid)argument);
        return target;
    default:
        return target;
    }
}

// A thread that a signal or a debugger has stopped is outside a system call too.
static TtWaitKind kind_outside_call(GPid tid) {
    TtTaskReport report;
    return tt_task_report(tid, &report) && g_ascii_toupper(report.state) == 'T'
               ? TT_WAIT_OTHER
               : TT_WAIT_PAGE_FAULT;
}

void tt_wait_call_describe(TtDescriptors *descriptors, GPid pid, GPid tid, const TtTaskPlace *place,
                           TtSourceEvent *event) {
    const guint64 *arguments = place->arguments;
    // The calls of a 32-bit program have other numbers.
    if (!place->pc || (place->in_call && (place->pc | place->sp) >> 32 == 0))
        return;
    if (!place->in_call) {
        event->call.kind = kind_outside_call(tid);
        return;
    }
    for (const Call *call = calls; call < calls + G_N_ELEMENTS(calls); call++) {
        if (call->number != place->number)
            continue;
        TtWaitTarget target = follow(descriptors, pid, tid, call, arguments);
        event->call = (TtWaitCall){target.kind, .flags = target.flags};
        event->text = target.name;
        if (call->clue == FUTEX) {
            event->call.futex = arguments[0];
            event->call.operation = (guint32)arguments[1] & FUTEX_CMD_MASK;
            event->call.value = (guint32)arguments[2];
        }
        return;
    }
}
