#include "collector/host/ptrace/remote-call.h"

#include <cpuid.h>
#include <linux/futex.h>
#include <linux/rseq.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <ucontext.h>

extern const char tt_remote_call_stub[], tt_remote_call_stub_done[], tt_remote_call_stub_end[];
extern const char tt_remote_call_stub_kernel[];

enum {
    RED_ZONE = 128,
    SYSCALL_SIZE = 2,
    SYSCALL_STOP = SIGTRAP | 0x80,
    SETXID_SIGNAL = 33,
    DIRECTION_FLAG = 1 << 10,
    XSAVE_LEAF = 0xD,
    XSAVE_ALIGNMENT = 64,
    XSAVE_HEADER_END = 576,
    // The stub stands this far from the end of a mapping, clear of the one that sampling places.
    STUB_OFFSET = 192,
    STUB_ROOM = 160,
    CONTENDED = 2,  // What the C library's locks hold while a thread waits for them.
    PATIENCE = 120, // Seconds. A remote call may wait for the plan of a large module.
};

// The kernel's own codes for a call that it is going to restart.
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514, ERESTART_RESTARTBLOCK = 516 };

// As remote-call-stub.S draws it.
typedef struct {
    guint64 signal_mask;
    guint64 rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15;
    guint64 rip, cs, flags, rsp, ss;
} Record;

static gboolean will_restart(const TtMachineRegisters *r) {
    return (gint32)r->orig_rax >= 0 && ((-r->rax >= ERESTARTSYS && -r->rax <= ERESTARTNOHAND) ||
                                        -r->rax == ERESTART_RESTARTBLOCK);
}

gboolean tt_remote_call_is_waiting(const TtStoppedThread *thread) {
    const TtMachineRegisters *r = &thread->registers;
    gboolean for_lock = r->orig_rax == SYS_futex && (r->rsi & FUTEX_CMD_MASK) == FUTEX_WAIT &&
                        (guint32)r->rdx == CONTENDED;
    gboolean forking = r->orig_rax == SYS_clone || r->orig_rax == SYS_clone3;
    // A transfer that was cut short has been sent on to other code, which finishes it.
    return (will_restart(r) && !for_lock && !forking) || r->rip != thread->state.pc;
}

guint64 tt_remote_call_next_pc(const TtStoppedThread *thread) {
    return thread->registers.rip - (will_restart(&thread->registers) ? SYSCALL_SIZE : 0);
}

static guint64 record_below(guint64 stack) {
    return (stack - sizeof(Record)) & -sizeof(guint64);
}

guint64 tt_remote_call_pc_word(guint64 stack) {
    return record_below(stack) + offsetof(Record, rip);
}

guint64 tt_remote_call_signal_pc_word(guint64 sp) {
    return sp + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]);
}

// The C library's thread descriptor points to itself in its first and third words.
guint64 tt_remote_call_thread_pointer(const TtThreadStopper *stopper,
                                      const TtStoppedThread *thread) {
    guint64 pointer = thread->registers.fs_base, words[3];
    return tt_stopper_read(stopper, pointer, words, sizeof words) && words[0] == pointer &&
                   words[2] == pointer
               ? pointer
               : 0;
}

guint64 tt_remote_call_free_stack(const TtStoppedThread *thread) {
    return thread->registers.rsp - RED_ZONE;
}

gboolean tt_remote_call_save(TtStoppedThread *thread) {
    return ptrace(PTRACE_GETREGS, thread->tid, NULL, &thread->registers) == 0 &&
           ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof(guint64), &thread->signal_mask) == 0;
}

static gsize stub_size(void) {
    return (guintptr)tt_remote_call_stub_end - (guintptr)tt_remote_call_stub;
}

static gboolean holds_stub(const TtThreadStopper *stopper, guint64 address, gboolean or_nothing) {
    char present[STUB_ROOM];
    static const char zeros[STUB_ROOM];
    return tt_stopper_read(stopper, address, present, sizeof present) &&
           (memcmp(present, tt_remote_call_stub, stub_size()) == 0 ||
            (or_nothing && memcmp(present, zeros, sizeof zeros) == 0));
}

// The vDSO and the system's libraries end their code with zeros, up to the end of a page.
static gboolean place_stub(TtThreadStopper *stopper) {
    static const char *const homes[] = {"[vdso]", "*/ld-linux*", "*/libc.so*", "*/ld-musl*"};
    for (gsize i = 0; i < G_N_ELEMENTS(homes) && !stopper->stub; i++)
        for (guint j = 0; j < stopper->mappings->len && !stopper->stub; j++) {
            const TtMapping *mapping = &g_array_index(stopper->mappings, TtMapping, j);
            guint64 address = mapping->end - STUB_OFFSET;
            if (mapping->executable && g_pattern_match_simple(homes[i], mapping->path) &&
                holds_stub(stopper, address, TRUE) &&
                tt_stopper_write(stopper, address, tt_remote_call_stub, stub_size()))
                stopper->stub = address;
        }
    return stopper->stub != 0;
}

gboolean tt_remote_call_is_at(const TtThreadStopper *stopper, guint64 pc) {
    const TtMapping *mapping = tt_mappings_find(stopper->mappings, pc);
    return mapping && pc - (mapping->end - STUB_OFFSET) < stub_size() &&
           holds_stub(stopper, mapping->end - STUB_OFFSET, FALSE);
}

void tt_remote_call_clear_away(TtThreadStopper *stopper) {
    static const char zeros[STUB_ROOM];
    for (guint i = 0; i < stopper->threads->len; i++)
        if (tt_stopper_thread(stopper, i)->call_stack)
            return;
    if (stopper->stub)
        tt_stopper_write(stopper, stopper->stub, zeros, stub_size());
    stopper->stub = 0;
}

// The kernel aborts a restartable sequence when its thread is held up, but not once the thread has
// been elsewhere.
static void abort_sequence(const TtThreadStopper *stopper, TtStoppedThread *thread) {
    struct __ptrace_rseq_configuration area = {0};
    struct rseq_cs sequence;
    guint64 address = 0;
    ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread->tid, sizeof area, &area);
    if (area.rseq_abi_pointer &&
        tt_stopper_read(stopper, area.rseq_abi_pointer + offsetof(struct rseq, rseq_cs), &address,
                        sizeof address) &&
        address && tt_stopper_read(stopper, address, &sequence, sizeof sequence) &&
        thread->registers.rip - sequence.start_ip < sequence.post_commit_offset)
        thread->registers.rip = sequence.abort_ip;
}

static Record record_of(const TtStoppedThread *thread) {
    const TtMachineRegisters *r = &thread->registers;
    guint64 rax = !will_restart(r)                   ? r->rax
                  : -r->rax == ERESTART_RESTARTBLOCK ? SYS_restart_syscall
                                                     : r->orig_rax;
    guint64 rip = tt_remote_call_next_pc(thread), mask = thread->signal_mask;
    return (Record){mask,   rax,    r->rbx, r->rcx, r->rdx,    r->rsi, r->rdi,
                    r->rbp, r->r8,  r->r9,  r->r10, r->r11,    r->r12, r->r13,
                    r->r14, r->r15, rip,    r->cs,  r->eflags, r->rsp, r->ss};
}

// 0 if the processor has no xsave. Asking is slow in a virtual machine.
static gpointer find_xsave_size(gpointer unused) {
    guint eax, ebx = 0, ecx = 0, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
        return NULL;
    __get_cpuid_count(XSAVE_LEAF, 0, &eax, &ebx, &ecx, &edx);
    return GUINT_TO_POINTER(ebx);
}

#define SIGNAL_BIT(number) (1ULL << ((number)-1))

gboolean tt_remote_call_give(TtThreadStopper *stopper, TtStoppedThread *thread,
                             const TtRemoteCall *call) {
    static const char zeros[XSAVE_HEADER_END];
    static GOnce once = G_ONCE_INIT;
    guint xsave_size = GPOINTER_TO_UINT(g_once(&once, find_xsave_size, NULL));
    if (thread->lost || !xsave_size || !place_stub(stopper))
        return FALSE;
    abort_sequence(stopper, thread);
    Record record = record_of(thread);
    TtMachineRegisters r = thread->registers;
    r.rbp = record_below(call->stack);
    r.rsp = (r.rbp - xsave_size) & -(guint64)XSAVE_ALIGNMENT;
    r.rbx = call->function;
    r.r12 = call->errno_location;
    r.r13 = call->arguments[0];
    r.r14 = call->arguments[1];
    r.rip = stopper->stub;
    r.eflags &= ~DIRECTION_FLAG;
    r.orig_rax = -1;
    if (!tt_stopper_write(stopper, r.rbp, &record, sizeof record) ||
        !tt_stopper_write(stopper, r.rsp, zeros, sizeof zeros) ||
        ptrace(PTRACE_SETREGS, thread->tid, NULL, &r) != 0)
        return FALSE;
    thread->call_stack = call->stack;
    // Signals are blocked only now, when the thread is sure to restore its mask. Faults are not, as
    // a blocked fault kills. Nor is the signal of setuid(), which waits for every thread while it
    // holds a lock that dlopen needs.
    guint64 blocked = ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGSYS) |
                        SIGNAL_BIT(SETXID_SIGNAL));
    ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof blocked, &blocked);
    return TRUE;
}

// Takes the thread's next stop. Returns whether its remote call goes on.
static gboolean advance(const TtThreadStopper *stopper, TtStoppedThread *thread, gint64 deadline) {
    guint64 done =
        stopper->stub + ((guintptr)tt_remote_call_stub_done - (guintptr)tt_remote_call_stub);
    int stop = tt_stopper_await(thread, deadline);
    TtMachineRegisters r;
    if (stop < 0)
        return FALSE;
    if (stop == SYSCALL_STOP && ptrace(PTRACE_GETREGS, thread->tid, NULL, &r) == 0 &&
        r.rip == done) {
        thread->result = r.rbx;
        tt_stopper_again(thread);
        return FALSE;
    }
    int signal = stop == SYSCALL_STOP || stop >> 8 ? 0 : stop;
    ptrace(PTRACE_SYSCALL, thread->tid, NULL, (void *)(guintptr)signal);
    return TRUE;
}

void tt_remote_call_run(TtThreadStopper *stopper, TtStoppedThread *const *threads, guint count) {
    g_autoptr(GPtrArray) running = g_ptr_array_sized_new(count);
    gint64 deadline = g_get_monotonic_time() + (gint64)PATIENCE * G_USEC_PER_SEC;
    for (guint i = 0; i < count; i++) {
        ptrace(PTRACE_SYSCALL, threads[i]->tid, NULL, NULL);
        g_ptr_array_add(running, threads[i]);
    }
    while (running->len > 0)
        for (guint i = running->len; i-- > 0;)
            if (!advance(stopper, running->pdata[i], deadline))
                g_ptr_array_remove_index_fast(running, i);
}

// The kernel then restarts an interrupted call, or fails it for a signal that has come meanwhile,
// just as it would have.
void tt_remote_call_take_back(TtThreadStopper *stopper, TtStoppedThread *thread) {
    guint64 pc;
    if (thread->lost || !thread->call_stack ||
        !tt_stopper_read(stopper, tt_remote_call_pc_word(thread->call_stack), &pc, sizeof pc))
        return;
    thread->registers.rip += pc - tt_remote_call_next_pc(thread);
    ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(guint64), &thread->signal_mask);
    if (ptrace(PTRACE_SETREGS, thread->tid, NULL, &thread->registers) == 0)
        thread->call_stack = 0;
}

gboolean tt_remote_call(TtThreadStopper *stopper, TtStoppedThread *thread, const TtRemoteCall *call,
                        guint64 *result) {
    if (!tt_remote_call_give(stopper, thread, call))
        return FALSE;
    tt_remote_call_run(stopper, &thread, 1);
    tt_remote_call_take_back(stopper, thread);
    *result = thread->result;
    return !thread->lost;
}

gboolean tt_remote_system_call(TtThreadStopper *stopper, TtStoppedThread *thread, guint64 stack,
                               const guint64 words[TT_SYSTEM_CALL_WORDS], guint64 *result) {
    gsize size = TT_SYSTEM_CALL_WORDS * sizeof *words;
    guint64 offset = (guintptr)tt_remote_call_stub_kernel - (guintptr)tt_remote_call_stub;
    return place_stub(stopper) && tt_stopper_write(stopper, stack - size, words, size) &&
           tt_remote_call(stopper, thread,
                          &(TtRemoteCall){stopper->stub + offset, {stack - size}, stack - size, 0},
                          result);
}
