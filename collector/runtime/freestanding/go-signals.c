// Shows Go's signal handler only addresses that its tables know.
//
// It turns a fault into a panic of the function at that address, so a copied instruction has to
// appear as its original; the thread never goes on there. It also pre-empts a goroutine at any
// address in Go code, and stops the program if that lies in padding, where a patch may have put a
// jump. An address in an area is one that it leaves alone.
#include "collector/runtime/base/modules.h"
#include "collector/runtime/freestanding/entries.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/x86_64/code.h"

enum { JUMP = 0xE9 };

static bool is_go_code(const TtArea *area, uintptr_t address) {
    return address - area->module >= area->go_code.start &&
           address - area->module < area->go_code.end;
}

static bool is_fault(int number, const siginfo_t *info) {
    return (number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL) &&
           info && info->si_code > 0;
}

void tt_go_signal_begin(int number, siginfo_t *info, ucontext_t *context) {
    if (!context)
        return;
    greg_t *saved = &context->uc_mcontext.gregs[REG_RIP];
    uintptr_t pc = (uintptr_t)*saved;
    const TtArea *area = tt_patch_area_at(pc);
    if (area && is_fault(number, info)) {
        uintptr_t original = tt_patch_original(area, pc);
        *saved = (greg_t)(is_go_code(area, original) ? original : pc);
    } else if (!is_fault(number, info) && tt_modules_is_patched(pc) &&
               *(const uint8_t *)pc == JUMP && (area = tt_patch_area_at(tt_jump_destination(pc))) &&
               is_go_code(area, pc)) {
        *saved = (greg_t)tt_jump_destination(pc);
    }
}
