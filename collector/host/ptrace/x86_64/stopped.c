#include "collector/host/ptrace/stopped.h"

#include "collector/host/process/task.h"
#include "collector/host/ptrace/x86_64/transfer.h"
#include "collector/host/unwind/registers.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    // The kernel's own codes for a call that is to be made again.
    ERESTARTNOINTR = 513,
    ERESTARTNOHAND = 514,        // Unless a signal handler runs; then it fails with EINTR.
    ERESTART_RESTARTBLOCK = 516, // The same, through restart_syscall().
    IA32_CODE_SEGMENT = 0x23,
    RESUME_FLAG = 1 << 16, // In the flags of an instruction that is to be retried.
    IA32_CLOSE = 6,
    IA32_PTRACE = 26,
};

gboolean tt_stopped_read(TtStopped *stopped, GPid tid, TtThreadState *state) {
    const struct user_regs_struct *r = &stopped->registers;
    stopped->tid = tid;
    if (ptrace(PTRACE_GETREGS, tid, NULL, r) != 0)
        return FALSE;
    const guint64 values[] = {r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi,
                              r->rbp, r->rsp, r->rip, r->r8,  r->r9,  r->r10,
                              r->r11, r->r12, r->r13, r->r14, r->r15};
    tt_registers_load(state, values, r->cs == IA32_CODE_SEGMENT);
    state->in_kernel = (gint32)r->orig_rax >= 0;
    stopped->has_faulted = (r->eflags & RESUME_FLAG) != 0;
    return TRUE;
}

// A seccomp filter that allows a sleep need not allow restart_syscall(), through which the kernel
// would resume it.
static gboolean has_own_filter(GPid tid) {
    TtTaskReport thread, own;
    return tt_task_report(tid, &thread) && tt_task_report(gettid(), &own) &&
           thread.filters > own.filters;
}

// The kernel restarts most calls after a stop, but fails epoll_wait(), sigtimedwait(), semop() and
// those on sockets with timeouts. Returns the result that makes it restart those too, or 0.
static gint64 choose_restart(const TtStopped *stopped) {
    const struct user_regs_struct *r = &stopped->registers;
    gboolean is_32_bit = r->cs == IA32_CODE_SEGMENT;
    gint64 result = is_32_bit ? (gint32)r->rax : (gint64)r->rax;
    // close() has released the descriptor even when it fails.
    if (result == -EINTR && r->orig_rax != (is_32_bit ? IA32_CLOSE : SYS_close))
        return -ERESTARTNOHAND;
    if (result == -ERESTART_RESTARTBLOCK && stopped->was_running && has_own_filter(stopped->tid))
        return -ERESTARTNOHAND;
    // A thread has only one tracer at a time.
    if (result == -EPERM && r->orig_rax == (is_32_bit ? IA32_PTRACE : SYS_ptrace) &&
        (guint32)(is_32_bit ? r->rbx : r->rdi) == PTRACE_TRACEME)
        return -ERESTARTNOINTR;
    return 0;
}

static gboolean grants_privileges(const char *path, const struct stat *file) {
    return file->st_mode & (S_ISUID | S_ISGID) ||
           getxattr(path, "security.capability", NULL, 0) > 0;
}

// A setuid program does not get its privileges if it is executed under a tracer who lacks them. It
// has not run yet, so it is executed once more, with the arguments on its new stack.
static gboolean describe_exec_again(TtContinuation *call) {
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", call->tid);
    struct user_regs_struct *r = &call->next;
    struct stat file, named;
    char name[PATH_MAX] = "";
    guint64 count;
    if (geteuid() == 0 || stat(program, &file) != 0 || !grants_privileges(program, &file))
        return FALSE;
    r->rdi = tt_task_auxiliary_value(call->tid, AT_EXECFN);
    tt_task_read_memory(call->tid, r->rdi, name, sizeof name - 1);
    g_autofree char *path = tt_task_path(call->tid, name);
    if (stat(path, &named) != 0 || named.st_ino != file.st_ino || named.st_dev != file.st_dev ||
        !tt_task_peek(call->tid, call->first.rsp, &count, sizeof count))
        return FALSE;
    r->rsi = call->first.rsp + sizeof count;
    r->rdx = r->rsi + (count + 1) * sizeof count;
    return TRUE;
}

static gboolean describe_rest(const TtStopped *stopped, TtContinuation *call) {
    const struct user_regs_struct *r = &stopped->registers;
    TtTaskReport report;
    if (r->orig_rax == SYS_execve && r->rax == 0)
        return describe_exec_again(call);
    // A signal of the program's own would have ended the transfer just the same.
    return (gint64)r->rax > 0 && !stopped->signalled && tt_transfer_describe_rest(call) &&
           tt_task_report(stopped->tid, &report) && !report.has_signals;
}

void tt_stopped_repair_call(TtStopped *stopped, TtThreadState *state) {
    g_return_if_fail(state->in_kernel);
    gint64 restart = choose_restart(stopped);
    if (restart) {
        stopped->registers.rax = restart;
        ptrace(PTRACE_SETREGS, stopped->tid, NULL, &stopped->registers);
    }
    if (stopped->registers.cs == IA32_CODE_SEGMENT)
        return;
    TtContinuation call;
    tt_continuation_init(&call, stopped->tid, &stopped->registers);
    state->pc = call.first.rip;
    state->registers[state->architecture->stack_pointer] = call.first.rsp;
    if (describe_rest(stopped, &call))
        tt_continuation_commit(&call);
}
