#include "collector/runtime/patch/disable.h"

#include "collector/runtime/patch/pages.h"
#include "collector/runtime/x86_64/code.h"

#include <sys/mman.h>

void tt_disable_function(uintptr_t entry) {
    if (!tt_pages_protect(entry, 1, PROT_READ | PROT_WRITE | PROT_EXEC))
        return;
    *(volatile uint8_t *)entry = TT_RETURN;
    tt_pages_protect(entry, 1, PROT_READ | PROT_EXEC);
}
