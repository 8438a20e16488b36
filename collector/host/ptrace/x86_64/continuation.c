#include "collector/host/ptrace/x86_64/continuation.h"

#include "collector/host/process/task.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { RED_ZONE = 128, STUB_ROOM = 32, AFTER_SYSCALL = 2 };

typedef struct {
    guint64 done, rdi, rsi, rdx, r10, r9, r8, flags, rip, rsp;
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
    0x41, 0x59,       // pop %r9
    0x41, 0x58,       // pop %r8
    0x9D,             // popf
    0x59,             // pop %rcx
    0x5C,             // pop %rsp
    0xFF, 0xE1,       // jmp *%rcx
};

static gboolean read_saved(GPid tid, guint64 pc, guint64 sp, Saved *saved) {
    guint8 code[STUB_ROOM];
    guint64 start = pc - AFTER_SYSCALL;
    return (start + STUB_ROOM) % PAGE_SIZE == 0 && tt_task_peek(tid, start, code, sizeof code) &&
           memcmp(code, stub, sizeof code) == 0 && tt_task_peek(tid, sp, saved, sizeof *saved);
}

void tt_stopped_find_own_call(GPid tid, TtThreadState *state) {
    Saved saved;
    if (!read_saved(tid, state->pc, tt_thread_state_sp(state), &saved))
        return;
    state->pc = saved.rip;
    state->registers[state->architecture->stack_pointer] = saved.rsp;
}

void tt_continuation_init(TtContinuation *continuation, GPid tid,
                          const struct user_regs_struct *registers) {
    struct user_regs_struct r = *registers;
    Saved saved;
    if (read_saved(tid, r.rip, r.rsp, &saved)) {
        r.rax = saved.done + MAX((gint64)r.rax, 0);
        r.rdi = saved.rdi;
        r.rsi = saved.rsi;
        r.rdx = saved.rdx;
        r.r10 = saved.r10;
        r.r9 = saved.r9;
        r.r8 = saved.r8;
        r.rip = saved.rip;
        r.rsp = saved.rsp;
    }
    *continuation = (TtContinuation){tid, r, r};
    continuation->next.rsp -= RED_ZONE;
}

guint64 tt_continuation_push(TtContinuation *continuation, const void *data, gsize size) {
    guint64 top = continuation->next.rsp = (continuation->next.rsp - size) & ~7ULL;
    gssize written = process_vm_writev(continuation->tid, &(struct iovec){(void *)data, size}, 1,
                                       &(struct iovec){(void *)top, size}, 1, 0);
    return written == (gssize)size ? top : 0;
}

// Returns the stub's address, or 0 if the end of the vDSO is in use.
static guint64 place_stub(GPid tid) {
    guint64 vdso = tt_task_auxiliary_value(tid, AT_SYSINFO_EHDR);
    guint64 present[STUB_ROOM / 8], wanted[STUB_ROOM / 8];
    Elf64_Ehdr header;
    if (!tt_task_peek(tid, vdso, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    guint64 used = vdso + header.e_shoff + (guint64)header.e_shnum * header.e_shentsize;
    guint64 address = ((used + PAGE_SIZE - 1) & PAGE_MASK) - STUB_ROOM;
    if (address < used || !tt_task_peek(tid, address, present, STUB_ROOM))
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

void tt_continuation_commit(TtContinuation *continuation) {
    const struct user_regs_struct *r = &continuation->first;
    struct user_regs_struct *next = &continuation->next;
    Saved saved = {r->rax, r->rdi, r->rsi, r->rdx, r->r10, r->r9, r->r8, r->eflags, r->rip, r->rsp};
    next->rip = place_stub(continuation->tid);
    if (!next->rip || !tt_continuation_push(continuation, &saved, sizeof saved))
        return;
    next->rax = next->orig_rax;
    next->orig_rax = -1;
    ptrace(PTRACE_SETREGS, continuation->tid, NULL, next);
}
