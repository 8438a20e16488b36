#include "collector/runtime/patch/loader.h"

#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/system.h"
#include "collector/runtime/patch/pages.h"
#include "collector/runtime/x86_64/code.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

static void (*loader_changed)(void);
static uint8_t *relay;       // Within a jump of the loader.
static uint64_t loader_code; // What the jump replaced; 0 while there is none.

static void on_loader_event(void) {
    if (_r_debug.r_state == RT_CONSISTENT)
        loader_changed();
}

static uint8_t *make_relay(uintptr_t entry) {
    uint8_t *code = tt_pages_map_near(entry, entry + TT_JUMP_SIZE, TT_CODE_PAGE);
    if (!code)
        return NULL;
    tt_write_far_jump(code, (uintptr_t)on_loader_event);
    if (tt_pages_protect((uintptr_t)code, TT_CODE_PAGE, PROT_READ | PROT_EXEC))
        return code;
    TT_SYSCALL(SYS_munmap, code, TT_CODE_PAGE);
    return NULL;
}

// The loader calls an empty function for debuggers to stop in. Standing in for dlopen instead would
// hide its caller, whose $ORIGIN and run path it uses.
bool tt_loader_watch(void (*changed)(void)) {
    uintptr_t entry = _r_debug.r_brk;
    if (loader_code)
        return true;
    if (!entry || !tt_is_empty_function((const uint8_t *)entry))
        return false;
    relay = relay ? relay : make_relay(entry);
    if (!relay || !tt_pages_protect(entry, TT_JUMP_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    loader_changed = changed;
    uint64_t word = loader_code = *(const TtUnaligned64 *)entry;
    // Another thread may stand past an endbr64. This lets no more get there, and dladdr then
    // waits for the loader's lock, which such a thread holds.
    if (*(const uint8_t *)entry != TT_RETURN) {
        *(volatile uint8_t *)entry = TT_RETURN;
        TT_NEXT(dladdr, DLADDR)((void *)entry, &(Dl_info){0});
    }
    tt_write_jump((uint8_t *)&word, entry, (uintptr_t)relay);
    *(volatile TtUnaligned64 *)entry = word;
    tt_pages_protect(entry, TT_JUMP_SIZE, PROT_READ | PROT_EXEC);
    return true;
}

bool tt_loader_unwatch(void) {
    uintptr_t entry = _r_debug.r_brk;
    if (loader_code && tt_pages_protect(entry, TT_JUMP_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC)) {
        *(volatile TtUnaligned64 *)entry = loader_code;
        loader_code = 0;
        tt_pages_protect(entry, TT_JUMP_SIZE, PROT_READ | PROT_EXEC);
    }
    return !loader_code;
}
