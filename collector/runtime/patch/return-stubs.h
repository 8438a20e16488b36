// Return stubs, which stand in on the stack for a patched function's return address.
//
// Each return address has one stub, for good. Nothing else remembers the address, so longjmp,
// coroutines, fork and detaching need no care.
//
// The stub calls the function and the runtime returns from it, so the processor still predicts
// returns.
#pragma once

#define TT_STUB_SIZE 32
#define TT_STUB_RETURN 9 // Where in a stub its call returns to.
#define TT_STUB_COUNT 524288

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

extern char tt_return_stubs[], tt_return_stubs_end[];
extern uintptr_t tt_return_addresses[TT_STUB_COUNT];

// NULL when the pool is full or cannot be made executable, or the unwinder could not pass a stub.
// Lock-free, safe in a signal handler, and it leaves the vector registers alone.
void *tt_return_stub(void *return_address);

// Tells the host of the stubs that there are, in a new record of the process.
void tt_return_stubs_share(void);

#pragma GCC visibility pop

static inline bool tt_is_return_stub(uintptr_t address) {
    return address - (uintptr_t)tt_return_stubs < (uintptr_t)TT_STUB_COUNT * TT_STUB_SIZE;
}

// The return address that `address` stands in for, or `address` if it is in no stub.
static inline uintptr_t tt_original_return(uintptr_t address) {
    return tt_is_return_stub(address)
               ? tt_return_addresses[(address - (uintptr_t)tt_return_stubs) / TT_STUB_SIZE]
               : address;
}

#endif
