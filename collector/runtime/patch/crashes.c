#include "collector/runtime/patch/crashes.h"

#include "collector/runtime/base/clock.h"
#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/state.h"

#include <fcntl.h>
#include <ucontext.h>

#define BIT(number) (1U << (number))

enum { GRACE_NS = 20000000 };

static uint32_t watched; // A bit for each signal.
static struct sigaction shown[SIGSEGV + 1];
static int32_t dying; // The process whose note is being written.

static uint32_t read_file(const char *path, uint64_t offset, void *to, uint32_t size) {
    long file = TT_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), got = 1;
    uint32_t done = 0;
    if (file < 0)
        return 0;
    for (; done < size && got > 0; done += got > 0 ? (uint32_t)got : 0)
        got = TT_SYSCALL(SYS_pread64, file, (char *)to + done, size - done, offset + done);
    TT_SYSCALL(SYS_close, file);
    return done;
}

static void fill(TtCrashNote *note, const greg_t *registers) {
    static const uint8_t order[TT_CRASH_REGISTERS] = {
        REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    for (int i = 0; i < TT_CRASH_REGISTERS; i++)
        note->registers[i] = (uint64_t)registers[order[i]];
    note->time = tt_clock_monotonic();
    // Through the file, the end of the stack is an error and not another fault.
    note->stack_size = read_file("/proc/thread-self/mem", (uint64_t)registers[REG_RSP], note->stack,
                                 sizeof note->stack);
    note->maps_size = read_file("/proc/thread-self/maps", 0, note->maps, sizeof note->maps);
}

static void leave_note(int number, const siginfo_t *info, const ucontext_t *context) {
    TtHeader *header = TT_READ(tt_runtime.header);
    int32_t pid = tt_runtime.foreign ? tt_runtime.outer_pid : (int32_t)TT_SYSCALL(SYS_getpid);
    // Threads often crash together, and the first is to end the process.
    if (__atomic_exchange_n(&dying, pid, __ATOMIC_RELAXED) == pid) {
        tt_nap(GRACE_NS);
        return;
    }
    for (int i = 0; header && i < TT_CRASH_NOTES; i++) {
        TtCrashNote *note = &header->crashes[i];
        if (!__sync_bool_compare_and_swap(&note->stage, TT_CRASH_FREE, TT_CRASH_FILLING))
            continue;
        note->pid = pid;
        note->signal = number;
        note->was_sent = info->si_code <= 0;
        fill(note, context->uc_mcontext.gregs);
        TT_PUBLISH(note->stage, TT_CRASH_READY);
        return;
    }
}

static int set_action(int number, const struct sigaction *action, struct sigaction *before) {
    return TT_NEXT(sigaction, SIGACTION)(number, action, before);
}

// A fault happens again once this returns. Any other signal is sent again as it came, and arrives
// then. Either way the core dump shows the program's own registers.
static void on_crash(int number, siginfo_t *info, void *context) {
    leave_note(number, info, context);
    // The kernel's struct sigaction, all zeros for the default action.
    TT_SYSCALL(SYS_rt_sigaction, number, (uint64_t[4]){0}, NULL, sizeof(uint64_t));
    if (info->si_code <= 0 || info->si_code == SI_KERNEL || number == SIGABRT || number == SIGBUS)
        TT_SYSCALL(SYS_rt_tgsigqueueinfo, TT_SYSCALL(SYS_getpid), TT_SYSCALL(SYS_gettid), number,
                   info);
}

static void stand_in(int number) {
    // Where the program has a stack for signals, even an overflow of its own one is noted.
    struct sigaction ours = {.sa_sigaction = on_crash,
                             .sa_flags = SA_SIGINFO | (number == SIGSEGV ? SA_ONSTACK : 0)};
    struct sigaction present = {0};
    ours.sa_mask.__val[0] = ~0UL;
    if (set_action(number, NULL, &present) != 0 || present.sa_handler != SIG_DFL)
        return;
    shown[number] = present;
    set_action(number, &ours, NULL);
}

static void step_aside(uint32_t signals) {
    signals &= __atomic_fetch_and(&watched, ~signals, __ATOMIC_RELAXED);
    for (int number = 1; number <= SIGSEGV; number++) {
        struct sigaction present;
        if (signals & BIT(number) && set_action(number, NULL, &present) == 0 &&
            present.sa_sigaction == on_crash)
            set_action(number, &shown[number], NULL);
    }
}

void tt_crashes_watch(void) {
    // The first process of a namespace is sent only the signals that it handles. And a C library
    // that is loaded ahead of the runtime would show the program the handler.
    if (TT_SYSCALL(SYS_getpid) == 1 || !tt_next(TT_NEXT_SIGNAL))
        return;
    watched = BIT(SIGILL) | BIT(SIGABRT) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGSEGV);
    for (int number = 1; number <= SIGSEGV; number++)
        if (watched & BIT(number))
            stand_in(number);
}

void tt_crashes_stop_watching(void) {
    step_aside(~0U);
}

void tt_crashes_note_action(int number, const struct sigaction *after, struct sigaction *before) {
    bool may_be_ours = number > 0 && number <= SIGSEGV;
    if (may_be_ours && before && before->sa_sigaction == on_crash)
        *before = shown[number];
    if (!after || after->sa_handler == SIG_IGN)
        return;
    // A handler that aborts on a small stack for signals may leave no room for another frame, and
    // the kernel would then kill with SIGSEGV instead.
    if (after->sa_handler != SIG_DFL && after->sa_flags & SA_ONSTACK)
        step_aside(~BIT(SIGSEGV));
    if (after->sa_handler == SIG_DFL && may_be_ours && TT_READ(watched) & BIT(number))
        stand_in(number);
}

// The C library's own calls of sigaction() pass by the runtime's.
static sighandler_t set_handler(TtNext which, int number, sighandler_t handler) {
    sighandler_t (*next)(int, sighandler_t) = tt_next(which);
    struct sigaction before = {.sa_handler = next(number, handler)};
    if (before.sa_handler != SIG_ERR)
        tt_crashes_note_action(number, &(struct sigaction){.sa_handler = handler}, &before);
    return before.sa_handler;
}

TT_EXPORT sighandler_t signal(int sig, sighandler_t handler) {
    return set_handler(TT_NEXT_SIGNAL, sig, handler);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): signal() in strict C.
TT_EXPORT sighandler_t __sysv_signal(int sig, sighandler_t handler) {
    return set_handler(TT_NEXT_SYSV_SIGNAL, sig, handler);
}

TT_EXPORT sighandler_t sigset(int sig, sighandler_t disp) {
    return set_handler(TT_NEXT_SIGSET, sig, disp);
}

TT_EXPORT sighandler_t bsd_signal(int sig, sighandler_t handler);

sighandler_t bsd_signal(int sig, sighandler_t handler) {
    return signal(sig, handler);
}

TT_EXPORT sighandler_t ssignal(int sig, sighandler_t handler) {
    return signal(sig, handler);
}

TT_EXPORT sighandler_t sysv_signal(int sig, sighandler_t handler) {
    return __sysv_signal(sig, handler);
}
