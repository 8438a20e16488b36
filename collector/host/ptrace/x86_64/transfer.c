#include "collector/host/ptrace/x86_64/transfer.h"

#include "collector/host/process/task.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    MEMORY_DEVICES = 1,        // The major number of /dev/zero and /dev/urandom.
    MAX_TRANSFER = 0x7FFFF000, // The kernel moves no more than this in one call.
    UNUSUAL_SEND = MSG_DONTWAIT | MSG_OOB | MSG_ZEROCOPY | MSG_FASTOPEN,
};

typedef unsigned long long Register;

// What a descriptor leads to. One that does not block is none of these, unless it is a file.
typedef enum {
    REGULAR = 1 << 0,
    PIPE = 1 << 1,
    TCP = 1 << 2,
    LOCAL_STREAM = 1 << 3,
    DATAGRAMS = 1 << 4,
    DEVICE = 1 << 5,
    ENDLESS = 1 << 6,
    STREAM = TCP | LOCAL_STREAM,
} Medium;

// Go has no room on its stacks, but its descriptors do not block, and it expects short transfers.
static gboolean blocks(GPid tid, int descriptor) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/%d", tid, descriptor);
    g_autofree char *text = NULL;
    const char *flags =
        g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "flags:") : NULL;
    return flags && !(g_ascii_strtoull(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

static guint find_medium(const char *path) {
    struct stat file;
    char protocol[32] = "";
    if (stat(path, &file) != 0)
        return 0;
    if (S_ISCHR(file.st_mode))
        return major(file.st_rdev) == MEMORY_DEVICES ? ENDLESS : DEVICE;
    if (!S_ISSOCK(file.st_mode))
        return S_ISFIFO(file.st_mode) ? PIPE : REGULAR;
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strstr(protocol, "TCP") ? TCP : strstr(protocol, "STREAM") ? LOCAL_STREAM : DATAGRAMS;
}

static gboolean leads_to(const TtContinuation *call, Register descriptor, guint media) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", call->tid, (int)descriptor);
    guint medium = find_medium(path) & media;
    return medium && (medium & (REGULAR | ENDLESS) || blocks(call->tid, (int)descriptor));
}

static gboolean skip_count(const TtContinuation *call, Register *count) {
    Register wanted = MIN(*count, MAX_TRANSFER);
    *count = wanted - call->first.rax;
    return call->first.rax < wanted;
}

static gboolean skip_items(const TtContinuation *call, Register *buffer, Register *count,
                           gsize item_size) {
    *buffer += call->first.rax * item_size;
    return skip_count(call, count);
}

// Replaces an iovec array with one on the stack that holds what is left.
static gboolean skip_vectors(TtContinuation *call, Register *array, Register *count) {
    guint64 done = call->first.rax;
    if (*count > IOV_MAX)
        return FALSE;
    g_autofree struct iovec *vectors = g_new(struct iovec, *count + 1);
    if (!tt_task_peek(call->tid, *array, vectors, *count * sizeof *vectors))
        return FALSE;
    struct iovec *rest = vectors;
    for (; *count > 0 && rest->iov_len <= done; rest++, --*count)
        done -= rest->iov_len;
    if (*count == 0)
        return FALSE;
    *rest = (struct iovec){(char *)rest->iov_base + done, rest->iov_len - done};
    *array = tt_continuation_push(call, rest, *count * sizeof *rest);
    return *array != 0;
}

// Descriptors and credentials went with the first part. On a local socket they also end a receive,
// and the size of their buffer has been overwritten, so such a call is left as it is.
static gboolean skip_message(TtContinuation *call) {
    struct user_regs_struct *r = &call->next;
    struct msghdr message;
    if (!tt_task_peek(call->tid, r->rsi, &message, sizeof message) ||
        (r->orig_rax == SYS_recvmsg && (message.msg_control || message.msg_flags & MSG_CTRUNC) &&
         !leads_to(call, r->rdi, TCP)))
        return FALSE;
    Register array = (guintptr)message.msg_iov, count = message.msg_iovlen;
    if (!skip_vectors(call, &array, &count))
        return FALSE;
    message = (struct msghdr){.msg_iov = (struct iovec *)array, .msg_iovlen = count};
    r->rsi = tt_continuation_push(call, &message, sizeof message);
    return r->rsi != 0;
}

static gboolean receives_all(Register flags) {
    return (flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT | MSG_OOB)) == MSG_WAITALL;
}

// recvmmsg() counts its timeout down in place.
static gboolean has_time_left(const TtContinuation *call, Register timeout) {
    struct timespec left;
    return !timeout ||
           (tt_task_peek(call->tid, timeout, &left, sizeof left) && (left.tv_sec || left.tv_nsec));
}

// In most kernels it leaves the interruption in the socket, as the error of the next call. Another
// error would have ended the call anyway.
static gboolean take_interruption(const TtContinuation *call, Register descriptor) {
    enum { ERESTARTSYS = 512 };
    TtTaskReport report;
    int process =
        tt_task_report(call->tid, &report) ? (int)syscall(SYS_pidfd_open, report.pid, 0) : -1;
    int copy = (int)syscall(SYS_pidfd_getfd, process, (int)descriptor, 0), number = 0;
    getsockopt(copy, SOL_SOCKET, SO_ERROR, &number, &(socklen_t){sizeof number});
    if (copy >= 0)
        close(copy);
    if (process >= 0)
        close(process);
    return number == 0 || number == ERESTARTSYS || number == EINTR;
}

// Whatever moves data into a pipe without copying it returns once the pipe is full.
static gboolean describe_splicing(TtContinuation *call) {
    struct user_regs_struct *r = &call->next;
    const guint sinks = REGULAR | STREAM | DEVICE | ENDLESS;
    if (r->orig_rax == SYS_sendfile)
        return skip_count(call, &r->r10) && leads_to(call, r->rdi, sinks);
    // Once it has moved something, splice() does not wait for the pipe to fill again.
    if (r->orig_rax == SYS_splice)
        r->r9 |= SPLICE_F_NONBLOCK;
    return skip_count(call, &r->r8) && leads_to(call, r->rdx, sinks);
}

gboolean tt_transfer_describe_rest(TtContinuation *call) {
    struct user_regs_struct *r = &call->next;
    const guint sinks = PIPE | STREAM | DEVICE | ENDLESS;
    switch (r->orig_rax) {
    case SYS_getrandom:
        return skip_items(call, &r->rdi, &r->rsi, 1);
    case SYS_read:
    case SYS_pread64:
        return skip_items(call, &r->rsi, &r->rdx, 1) && leads_to(call, r->rdi, ENDLESS);
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        return leads_to(call, r->rdi, ENDLESS) && skip_vectors(call, &r->rsi, &r->rdx);
    case SYS_write:
        return skip_items(call, &r->rsi, &r->rdx, 1) && leads_to(call, r->rdi, sinks);
    case SYS_writev:
    case SYS_pwritev2:
        return (r->orig_rax == SYS_writev || !(r->r9 & RWF_NOWAIT)) &&
               leads_to(call, r->rdi, sinks) && skip_vectors(call, &r->rsi, &r->rdx);
    case SYS_sendto:
        return !(r->r10 & UNUSUAL_SEND) && skip_items(call, &r->rsi, &r->rdx, 1) &&
               leads_to(call, r->rdi, STREAM);
    case SYS_recvfrom:
        return receives_all(r->r10) && skip_items(call, &r->rsi, &r->rdx, 1) &&
               leads_to(call, r->rdi, STREAM);
    case SYS_sendmsg:
        return !(r->rdx & UNUSUAL_SEND) && leads_to(call, r->rdi, STREAM) && skip_message(call);
    case SYS_recvmsg:
        return receives_all(r->rdx) && leads_to(call, r->rdi, STREAM) && skip_message(call);
    case SYS_sendmmsg:
        r->rdx = MIN((guint)r->rdx, IOV_MAX);
        return !(r->r10 & UNUSUAL_SEND) &&
               skip_items(call, &r->rsi, &r->rdx, sizeof(struct mmsghdr)) &&
               leads_to(call, r->rdi, DATAGRAMS);
    case SYS_recvmmsg:
        return !(r->r10 & (MSG_DONTWAIT | MSG_WAITFORONE)) &&
               skip_items(call, &r->rsi, &r->rdx, sizeof(struct mmsghdr)) &&
               leads_to(call, r->rdi, DATAGRAMS | STREAM) && has_time_left(call, r->r8) &&
               take_interruption(call, r->rdi);
    case SYS_sendfile:
    case SYS_splice:
    case SYS_copy_file_range:
        return describe_splicing(call);
    case SYS_io_getevents: // With a timeout, it may well have run out.
        return !r->r8 && skip_count(call, &r->rsi) &&
               skip_items(call, &r->r10, &r->rdx, sizeof(struct io_event));
    case SYS_io_uring_enter: // It returns how many it submitted, however its wait ended.
        r->rsi = 0;
        return (guint)call->first.rsi == call->first.rax && (guint)r->rdx > 0 &&
               (r->r10 & (IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG)) == IORING_ENTER_GETEVENTS;
    default:
        return FALSE;
    }
}
