#include "collector/runtime/patch/return-stubs.h"

#include "collector/runtime/base/chunks.h"
#include "collector/runtime/base/modules.h"
#include "collector/runtime/base/system.h"
#include "collector/runtime/x86_64/code.h"

#include <sys/mman.h>

enum { PER_PAGE = TT_CODE_PAGE / TT_STUB_SIZE, FIRST_STUBS = 2048 };

// Hash tables of 1 + a stub's index. Each is at most half full, and nothing is ever removed. The
// first stubs have a small one, so that a short process touches few pages.
static uint32_t first_slots[2 * FIRST_STUBS], later_slots[2 * TT_STUB_COUNT];
static uint32_t used;
static bool ready[TT_STUB_COUNT / PER_PAGE];

// A page is written elsewhere and then moved into place in one step. Its content never differs, so
// threads may race to do this, and no page is ever both writable and executable.
static bool prepare_page(uint32_t page) {
    if (__atomic_load_n(&ready[page], __ATOMIC_ACQUIRE))
        return true;
    uint8_t *draft = tt_map(TT_CODE_PAGE);
    if (!draft)
        return false;
    for (size_t i = 0; i < PER_PAGE; i++)
        tt_write_stub(draft + i * TT_STUB_SIZE, (size_t)page * PER_PAGE + i);
    if (TT_SYSCALL(SYS_mprotect, draft, TT_CODE_PAGE, PROT_READ | PROT_EXEC) < 0 ||
        TT_SYSCALL(SYS_mremap, draft, TT_CODE_PAGE, TT_CODE_PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
                   tt_return_stubs + (size_t)page * TT_CODE_PAGE) < 0) {
        TT_SYSCALL(SYS_munmap, draft, TT_CODE_PAGE);
        return false;
    }
    TT_PUBLISH(ready[page], true);
    return true;
}

_Static_assert(TT_STUB_COUNT == TT_RETURN_CHUNKS * TT_RETURNS_PER_CHUNK, "the host's copy");

// The sampler may unwind a stack when its process is long gone, so it gets a copy of the addresses.
static void share(uint32_t index) {
    uint64_t **chunk = &tt_runtime.process->return_addresses[index / TT_RETURNS_PER_CHUNK];
    if (!TT_READ(*chunk))
        __sync_bool_compare_and_swap(chunk, NULL, tt_chunk_take());
    if (TT_READ(*chunk))
        (*chunk)[index % TT_RETURNS_PER_CHUNK] = tt_return_addresses[index];
}

void tt_return_stubs_share(void) {
    tt_runtime.process->stubs = (uintptr_t)tt_return_stubs;
    tt_runtime.process->stub_size = TT_STUB_SIZE;
    for (uint32_t index = 0; index < TT_READ(used) && index < TT_STUB_COUNT; index++)
        share(index);
}

// Returns 1 + the new stub's index, or 0.
static uint32_t make_stub(uintptr_t address) {
    if (TT_READ(used) >= TT_STUB_COUNT)
        return 0;
    uint32_t index = __atomic_fetch_add(&used, 1, __ATOMIC_RELAXED);
    if (index >= TT_STUB_COUNT || !prepare_page(index / PER_PAGE))
        return 0;
    tt_return_addresses[index] = address;
    share(index);
    return index + 1;
}

// Returns the slot that holds the stub for `address`, or else the free one where that belongs.
// Calls near each other get slots near each other.
static uint32_t *find_slot(uint32_t *slots, size_t count, uintptr_t address, uint32_t *found) {
    for (uintptr_t at = address / 4;; at += (address >> 22) * 0x9E3779B2U | 1) {
        uint32_t *slot = &slots[at % count];
        *found = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!*found || tt_return_addresses[*found - 1] == address)
            return slot;
    }
}

static uint32_t add_stub(uintptr_t address) {
    uint32_t made = make_stub(address), found = 0;
    while (made && !found) {
        uint32_t *slot = made <= FIRST_STUBS
                             ? find_slot(first_slots, 2 * FIRST_STUBS, address, &found)
                             : find_slot(later_slots, 2 * TT_STUB_COUNT, address, &found);
        if (!found && __sync_bool_compare_and_swap(slot, 0, made))
            found = made;
    }
    return found;
}

void *tt_return_stub(void *return_address) {
    // libunwind would mistake a stub for the kernel's signal frame, and resume it by sigreturn.
    if (tt_modules_throw_through_libunwind())
        return NULL;
    uintptr_t address = (uintptr_t)return_address;
    uint32_t found;
    find_slot(first_slots, 2 * FIRST_STUBS, address, &found);
    if (!found && TT_READ(used) > FIRST_STUBS)
        find_slot(later_slots, 2 * TT_STUB_COUNT, address, &found);
    if (TT_UNLIKELY(!found) && !(found = add_stub(address)))
        return NULL;
    return tt_return_stubs + (size_t)(found - 1) * TT_STUB_SIZE;
}
