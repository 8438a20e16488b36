#include "collector/host/attach/signal-frames.h"

#include "collector/host/ptrace/remote-call.h"

#include <sys/syscall.h>
#include <ucontext.h>

enum {
    LONGEST_SEARCH = 1 << 20,
    MOST_STACKS = 4, // A handler may run on a stack of its own.
    PC_WORD = offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]) / sizeof(guint64),
    USER_CODE = 0x33,
    USER_DATA = 0x2B,
    ALWAYS_SET_FLAGS = 0x202,
};

// The flags follow the instruction pointer, and then come four segment registers.
static gboolean is_saved_pc(const guint64 *word) {
    return word[2] == ((guint64)USER_DATA << 48 | USER_CODE) && word[1] >> 32 == 0 &&
           (word[1] & ALWAYS_SET_FLAGS) == ALWAYS_SET_FLAGS;
}

// Returns the stack pointer of the last interrupted code if that is on another stack, or else 0.
static guint64 search(const TtThreadStopper *stopper, guint64 sp, GArray *frames) {
    const TtMapping *mapping = tt_mappings_find(stopper->mappings, sp);
    guint64 start = sp & -sizeof sp, other = 0;
    gsize count = mapping ? MIN(mapping->end - start, LONGEST_SEARCH) / sizeof sp : 0;
    g_autofree guint64 *words = g_new(guint64, count);
    if (!tt_stopper_read(stopper, start, words, count * sizeof sp))
        return 0;
    for (gsize i = PC_WORD; i + 2 < count; i++) {
        if (!is_saved_pc(&words[i]))
            continue;
        // Go's signal stacks lie among its goroutines', and hold the frames of earlier signals.
        stack_t own = ((const ucontext_t *)&words[i - PC_WORD])->uc_stack;
        if (start + i * sizeof sp - (guintptr)own.ss_sp < own.ss_size &&
            sp - (guintptr)own.ss_sp >= own.ss_size)
            continue;
        TtTargetFrame frame = {
            .pc = words[i], .sp = words[i - 1], .pc_word = start + i * sizeof sp};
        g_array_append_val(frames, frame);
        other = frame.sp - start >= count * sizeof sp ? frame.sp : other;
    }
    return other;
}

void tt_signal_frames_find(const TtThreadStopper *stopper, const TtStoppedThread *thread,
                           GArray *frames) {
    TtTargetFrame own = {.pc = tt_remote_call_next_pc(thread), .sp = thread->registers.rsp};
    g_array_append_val(frames, own);
    guint64 sp = own.sp;
    for (int stacks = 0; sp && stacks < MOST_STACKS; stacks++)
        sp = search(stopper, sp, frames);
}

gboolean tt_thread_is_about_to_clone(const TtThreadStopper *stopper,
                                     const TtStoppedThread *thread) {
    const TtMachineRegisters *registers = &thread->registers;
    guint64 pc = tt_remote_call_next_pc(thread);
    guint64 number = pc == registers->rip ? registers->rax : registers->orig_rax;
    guint16 code = 0;
    return (number == SYS_clone || number == SYS_clone3 || number == SYS_fork) &&
           tt_stopper_read(stopper, pc, &code, sizeof code) && code == 0x050F;
}
