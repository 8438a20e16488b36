#include "collector/runtime/patch/loader.h"

#include "collector/runtime/base/system.h"
#include "collector/runtime/patch/pages.h"
#include "collector/runtime/x86_64/code.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

static void (*locked_job)(void);
static uint8_t *relay;       // Within a jump of the loader.
static uint64_t loader_code; // What the jump replaced; 0 while there is none.

// dlsym() holds the lock while it calls the resolver of an indirect function. No other function of
// the loader's calls back under it without loading something.
static void (*resolve_locked(void))(void) {
    void (*job)(void) = locked_job;
    locked_job = NULL;
    if (job)
        job();
    return job;
}

TT_EXPORT void ticktree_loader_locked(void) __attribute__((ifunc("resolve_locked")));

void tt_loader_run_locked(void (*job)(void)) {
    locked_job = job;
    // The symbol may be that of another copy of the runtime.
    if (!dlsym(RTLD_DEFAULT, "ticktree_loader_locked"))
        resolve_locked();
}

static uint8_t *make_relay(uintptr_t entry, void (*target)(void)) {
    uint8_t *code = tt_pages_map_near(entry, entry + TT_JUMP_SIZE, TT_CODE_PAGE);
    if (!code)
        return NULL;
    tt_write_far_jump(code, (uintptr_t)target);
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
    relay = relay ? relay : make_relay(entry, changed);
    if (!relay || !tt_pages_protect(entry, TT_JUMP_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    uint64_t word = loader_code = *(const TtUnaligned64 *)entry;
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
