// Shows a program's fault handlers the instruction that faulted, when a stub ran a copy of it.
//
// Crash reporters print that address, and some programs recover by it. The original is intact, so
// the thread may just as well go on there.
#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/system.h"
#include "collector/runtime/patch/crashes.h"
#include "collector/runtime/patch/patch.h"

#include <signal.h>
#include <ucontext.h>

typedef void (*Handler)(int, siginfo_t *, void *);

static Handler handlers[SIGSEGV + 1];

static bool is_fault(int number) {
    return number == SIGILL || number == SIGBUS || number == SIGFPE || number == SIGSEGV;
}

static bool is_in_trace(const TtArea *area, uintptr_t offset) {
    const TtAreaSpan *traces = TT_PLAN_ROWS(area, traces, TtAreaSpan);
    uint32_t first = 0;
    for (uint32_t count = area->traces.count; count > 1; count -= count / 2)
        first += traces[first + count / 2].start <= offset ? count / 2 : 0;
    return area->traces.count && offset >= traces[first].start && offset < traces[first].end;
}

static uintptr_t find_original(uintptr_t pc) {
    const TtArea *area = tt_patch_area_at(pc);
    uintptr_t offset = pc - (uintptr_t)area;
    if (!area || !is_in_trace(area, offset))
        return pc;
    return tt_patch_original(area, pc);
}

// It ends in a jump, and so leaves no frame. A program may also call it, to chain handlers.
static void on_fault(int number, siginfo_t *info, void *context) {
    greg_t *registers = context ? ((ucontext_t *)context)->uc_mcontext.gregs : NULL;
    if (registers) {
        greg_t original = (greg_t)find_original((uintptr_t)registers[REG_RIP]);
        if (info && (greg_t)info->si_addr == registers[REG_RIP] && number != SIGSEGV)
            info->si_addr = (void *)original;
        registers[REG_RIP] = original;
    }
    TT_READ(handlers[number])(number, info, context);
}

static int set_action(int sig, const struct sigaction *act, struct sigaction *oact) {
    if (!is_fault(sig))
        return TT_NEXT(sigaction, SIGACTION)(sig, act, oact);
    Handler before = TT_READ(handlers[sig]);
    struct sigaction wrapped;
    if (act && act->sa_flags & SA_SIGINFO && act->sa_handler != SIG_DFL &&
        act->sa_handler != SIG_IGN && act->sa_sigaction != on_fault) {
        wrapped = *act;
        TT_PUBLISH(handlers[sig], act->sa_sigaction);
        wrapped.sa_sigaction = on_fault;
        act = &wrapped;
    }
    int result = TT_NEXT(sigaction, SIGACTION)(sig, act, oact);
    if (result == 0 && oact && oact->sa_sigaction == on_fault)
        oact->sa_sigaction = before;
    return result;
}

TT_EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact) {
    // The two may be one.
    struct sigaction after = {.sa_handler = act ? act->sa_handler : NULL,
                              .sa_flags = act ? act->sa_flags : 0};
    int result = set_action(sig, act, oact);
    if (result == 0)
        tt_crashes_note_action(sig, act ? &after : NULL, oact);
    return result;
}
