#include "collector/host/ptrace/stopped.h"

#include "collector/host/unwind/registers.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

enum {
    // The kernel's own code for "restart, unless a handler runs; then fail with EINTR".
    ERESTARTNOHAND = 514,
    IA32_CODE_SEGMENT = 0x23,
    IA32_CLOSE = 6,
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
    return TRUE;
}

void tt_stopped_restart_call(TtStopped *stopped) {
    struct user_regs_struct *r = &stopped->registers;
    gboolean narrow = r->cs == IA32_CODE_SEGMENT;
    gint64 result = narrow ? (gint32)r->rax : (gint64)r->rax;
    // close() has released the descriptor even when it fails.
    if (result != -EINTR || r->orig_rax == (narrow ? IA32_CLOSE : SYS_close))
        return;
    r->rax = -ERESTARTNOHAND;
    ptrace(PTRACE_SETREGS, stopped->tid, NULL, r);
}
