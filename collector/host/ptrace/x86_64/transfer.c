// Has a thread finish a read or write that a stop cut short, as if in one call.
//
// The thread does so by itself, through a few instructions placed in the unused end of its vDSO.
// It is traced no longer than for any other sample, so Ticktree may die at any moment, and a
// signal ends the transfer as it would have.
//
//   stack pointer at the call ->  red zone, 128 bytes
//                                 the rest of the iovec array and a msghdr, if the call has them
//                                 Saved
//   stack pointer in the stub ->
#include "collector/host/ptrace/stopped.h"

#include "collector/host/process/task.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

enum {
    RED_ZONE = 128,
    AMD64_CODE_SEGMENT = 0x33,
    MEMORY_DEVICES = 1, // The major number of /dev/zero and /dev/urandom.
    STUB_ROOM = 32,
    MAX_TRANSFER = 0x7FFFF000, // The kernel moves no more than this in one call.
};

typedef struct {
    guint64 done, rdi, rsi, rdx, r10, flags, rip, rsp;
} Saved;

// A system call leaves nothing of use in rcx.
static const guint8 stub[STUB_ROOM] = {
    0x0F, 0x05,       // syscall
    0x48, 0x85, 0xC0, // test %rax, %rax
    0x79, 0x02,       // jns 1f
    0x31, 0xC0,       // xor %eax, %eax: after an error, the call returns what it had moved
    0x59,             // 1: pop %rcx
    0x48, 0x01, 0xC8, // add %rcx, %rax
    0x5F, 0x5E, 0x5A, // pop %rdi, %rsi, %rdx
    0x41, 0x5A,       // pop %r10
    0x9D,             // popf
    0x59,             // pop %rcx
    0x5C,             // pop %rsp
    0xFF, 0xE1,       // jmp *%rcx
};
enum { AFTER_SYSCALL = 2 };

static gboolean peek(GPid tid, guint64 address, void *to, gsize size) {
    return tt_task_read_memory(tid, address, to, size) == (gssize)size;
}

// Puts `data` below `*top`, and moves that down to it.
static gboolean push(GPid tid, unsigned long long *top, const void *data, gsize size) {
    *top = (*top - size) & ~7ULL;
    return process_vm_writev(tid, &(struct iovec){(void *)data, size}, 1,
                             &(struct iovec){(void *)*top, size}, 1, 0) == (gssize)size;
}

// Go has no room on its stacks, but its descriptors do not block, and it expects short transfers.
static gboolean blocks(GPid tid, int descriptor) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/%d", tid, descriptor);
    g_autofree char *text = NULL;
    const char *flags =
        g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "flags:") : NULL;
    return flags && !(g_ascii_strtoull(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

typedef enum { OTHER, STREAM, DEVICE, ENDLESS } Medium;

// With a file or a datagram, a short count is the call's true result.
static Medium find_medium(GPid tid, int descriptor) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, descriptor);
    struct stat file;
    char protocol[32] = "";
    if (stat(path, &file) != 0 || !blocks(tid, descriptor))
        return OTHER;
    if (S_ISCHR(file.st_mode))
        return major(file.st_rdev) == MEMORY_DEVICES ? ENDLESS : DEVICE;
    if (S_ISSOCK(file.st_mode))
        getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return S_ISFIFO(file.st_mode) || strstr(protocol, "TCP") || strstr(protocol, "STREAM") ? STREAM
                                                                                           : OTHER;
}

static gboolean receives_all(guint64 flags) {
    return (flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT | MSG_OOB)) == MSG_WAITALL;
}

// Whether the call, left alone, returns only when all is moved or something goes wrong.
static gboolean should_complete(GPid tid, const struct user_regs_struct *r) {
    const guint64 unusual = MSG_DONTWAIT | MSG_OOB | MSG_ZEROCOPY | MSG_FASTOPEN;
    int descriptor = (int)r->rdi;
    switch (r->orig_rax) {
    case SYS_getrandom:
        return TRUE;
    case SYS_read:
    case SYS_readv:
        return find_medium(tid, descriptor) == ENDLESS;
    case SYS_write:
    case SYS_writev:
        return find_medium(tid, descriptor) != OTHER;
    case SYS_sendto:
    case SYS_sendmsg:
        return !((r->orig_rax == SYS_sendto ? r->r10 : r->rdx) & unusual) &&
               find_medium(tid, descriptor) == STREAM;
    case SYS_recvfrom:
        return receives_all(r->r10) && find_medium(tid, descriptor) == STREAM;
    default:
        return FALSE;
    }
}

static gboolean skip_bytes(unsigned long long *buffer, unsigned long long *size, guint64 done) {
    if (done >= *size || *size > MAX_TRANSFER)
        return FALSE;
    *buffer += done;
    *size -= done;
    return TRUE;
}

// Replaces an iovec array with one on the stack that holds what is left.
static gboolean skip_vectors(GPid tid, unsigned long long *top, unsigned long long *array,
                             unsigned long long *count, guint64 done) {
    if (*count > IOV_MAX)
        return FALSE;
    g_autofree struct iovec *vectors = g_new(struct iovec, *count + 1);
    if (!peek(tid, *array, vectors, *count * sizeof *vectors))
        return FALSE;
    struct iovec *rest = vectors;
    for (; *count > 0 && rest->iov_len <= done; rest++, --*count)
        done -= rest->iov_len;
    if (*count == 0)
        return FALSE;
    *rest = (struct iovec){(char *)rest->iov_base + done, rest->iov_len - done};
    gboolean pushed = push(tid, top, rest, *count * sizeof *rest);
    *array = *top;
    return pushed;
}

// Descriptors and credentials went with the first part.
static gboolean skip_message(GPid tid, struct user_regs_struct *r, guint64 done) {
    struct msghdr message;
    if (!peek(tid, r->rsi, &message, sizeof message))
        return FALSE;
    unsigned long long array = (guintptr)message.msg_iov, count = message.msg_iovlen;
    if (!skip_vectors(tid, &r->rsp, &array, &count, done))
        return FALSE;
    message = (struct msghdr){.msg_iov = (struct iovec *)array, .msg_iovlen = count};
    gboolean pushed = push(tid, &r->rsp, &message, sizeof message);
    r->rsi = r->rsp;
    return pushed;
}

// Changes the arguments so that they describe the rest. FALSE if nothing is left.
static gboolean skip_done(GPid tid, struct user_regs_struct *r, guint64 done) {
    switch (r->orig_rax) {
    case SYS_getrandom:
        return skip_bytes(&r->rdi, &r->rsi, done);
    case SYS_readv:
    case SYS_writev:
        return skip_vectors(tid, &r->rsp, &r->rsi, &r->rdx, done);
    case SYS_sendmsg:
        return skip_message(tid, r, done);
    default:
        return skip_bytes(&r->rsi, &r->rdx, done);
    }
}

// Returns the stub's address, or 0 if the end of the vDSO is in use.
static guint64 place_stub(GPid tid, const GArray *mappings) {
    guint64 address = 0, present[STUB_ROOM / 8], wanted[STUB_ROOM / 8];
    char magic[4] = "";
    for (guint i = 0; i < mappings->len; i++) {
        const TtMapping *mapping = &g_array_index(mappings, TtMapping, i);
        if (g_str_equal(mapping->path, "[vdso]") && peek(tid, mapping->start, magic, sizeof magic))
            address = mapping->end - STUB_ROOM;
    }
    if (memcmp(magic, "\177ELF", sizeof magic) != 0 || !peek(tid, address, present, STUB_ROOM))
        return 0;
    memcpy(wanted, stub, STUB_ROOM);
    for (gsize i = 0; i < G_N_ELEMENTS(wanted); i++)
        if (present[i] && present[i] != wanted[i])
            return 0;
    for (gsize i = 0; i < G_N_ELEMENTS(wanted); i++)
        if (present[i] != wanted[i] &&
            ptrace(PTRACE_POKETEXT, tid, (void *)(address + 8 * i), (void *)wanted[i]) != 0)
            return 0;
    return address;
}

// A thread in the stub is sampled as the call that it is finishing.
static gboolean look_through_stub(GPid tid, struct user_regs_struct *r, const GArray *mappings) {
    const TtMapping *code = tt_mappings_find(mappings, r->rip);
    Saved saved;
    if (!code || !g_str_equal(code->path, "[vdso]") ||
        r->rip != code->end - STUB_ROOM + AFTER_SYSCALL || !peek(tid, r->rsp, &saved, sizeof saved))
        return FALSE;
    r->rax = saved.done + MAX((gint64)r->rax, 0);
    r->rdi = saved.rdi;
    r->rsi = saved.rsi;
    r->rdx = saved.rdx;
    r->rip = saved.rip;
    r->rsp = saved.rsp;
    return TRUE;
}

void tt_stopped_continue_transfer(TtStopped *stopped, const GArray *mappings,
                                  TtThreadState *state) {
    GPid tid = stopped->tid;
    struct user_regs_struct r = stopped->registers;
    gboolean progressed = (gint64)r.rax > 0;
    if (r.cs != AMD64_CODE_SEGMENT)
        return;
    // Starting over from the program's own call keeps the stack from growing with each stop.
    if (look_through_stub(tid, &r, mappings)) {
        state->pc = r.rip;
        state->registers[state->architecture->stack_pointer] = r.rsp;
    }
    gboolean plain = r.orig_rax != SYS_readv && r.orig_rax != SYS_writev &&
                     r.orig_rax != SYS_sendmsg && r.orig_rax != SYS_getrandom;
    if (!progressed || stopped->signalled || (plain && r.rax >= r.rdx) || !should_complete(tid, &r))
        return;
    Saved saved = {r.rax, r.rdi, r.rsi, r.rdx, r.r10, r.eflags, r.rip, r.rsp};
    r.rsp -= RED_ZONE;
    r.rip = place_stub(tid, mappings);
    if (!r.rip || !skip_done(tid, &r, saved.done) || !push(tid, &r.rsp, &saved, sizeof saved))
        return;
    r.rax = r.orig_rax;
    r.orig_rax = -1;
    ptrace(PTRACE_SETREGS, tid, NULL, &r);
}
