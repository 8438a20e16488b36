// The few pieces of x86-64 code that the runtime writes itself.
#pragma once

#include "collector/protocol/stubs.h"
#include "collector/runtime/patch/return-stubs.h"
#include "collector/runtime/x86_64/patched.h"

#include <stddef.h>

enum { TT_CODE_PAGE = 4096, TT_JUMP_SIZE = 5, TT_RETURN = 0xC3 };

typedef uint32_t TtUnaligned32 __attribute__((aligned(1), may_alias));
typedef uint64_t TtUnaligned64 __attribute__((aligned(1), may_alias));

// memcpy may be the program's own, and uses vector registers.
static inline void tt_copy_code(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

// The instruction does nothing where shadow stacks are off or unknown.
static inline bool tt_has_shadow_stack(void) {
    uintptr_t pointer = 0;
    __asm__ volatile("rdsspq %0" : "+r"(pointer));
    return pointer != 0;
}

// Writes at `to` a jump that will run at `address`.
static inline void tt_write_jump(uint8_t *to, uintptr_t address, uintptr_t target) {
    *(TtUnaligned32 *)(to + 1) = target - (address + TT_JUMP_SIZE);
    to[0] = 0xE9;
}

// The same over any distance, in 14 bytes.
static inline void tt_write_far_jump(uint8_t *to, uintptr_t target) {
    tt_copy_code(to, "\xFF\x25\0\0\0\0", 6);
    *(TtUnaligned64 *)(to + 6) = target;
}

// Writes at `to` the stub of that index, as pool.S draws it.
static inline void tt_write_stub(uint8_t *to, size_t index) {
    uintptr_t address = (uintptr_t)tt_return_stubs + index * TT_STUB_SIZE;
    tt_copy_code(to, "\x48\x8D\x64\x24\x08\x3E\x41\xFF\xD3\xFF\x35", 11);
    *(TtUnaligned32 *)(to + 11) = (uintptr_t)&tt_return_addresses[index] - (address + 15);
    tt_write_jump(to + 15, address + 15, (uintptr_t)tt_patch_exit);
}

// Where the code at `address` jumps to at once, or 0.
static inline uintptr_t tt_jump_destination(uintptr_t address) {
    const uint8_t *code = (const uint8_t *)address;
    if (code[0] == 0xF3 && *(const TtUnaligned32 *)code == 0xFA1E0FF3) // endbr64
        code += 4;
    if (code[0] == 0xEB)
        return (uintptr_t)code + 2 + (intptr_t)(int8_t)code[1];
    return code[0] == 0xE9 ? (uintptr_t)code + TT_JUMP_SIZE +
                                 (intptr_t)(int32_t) * (const TtUnaligned32 *)(code + 1)
                           : 0;
}

// Whether the instruction at `address` calls through the word at `slot`.
static inline bool tt_calls_through(uintptr_t address, const void *slot) {
    const uint8_t *code = (const uint8_t *)address;
    return code[0] == 0xFF && code[1] == 0x15 &&
           address + 6 + (intptr_t)(int32_t) * (const TtUnaligned32 *)(code + 2) == (uintptr_t)slot;
}

// Whether the code in an area is a cache, whether it is switched on or off.
static inline bool tt_is_cache(uintptr_t address) {
    return *(const TtUnaligned64 *)(address + 2) == 0xF024448948F8245CU;
}

// Whether a function does nothing and has room for a jump: "endbr64; ret", or "ret" and padding.
static inline bool tt_is_empty_function(const uint8_t *code) {
    if (*(const TtUnaligned32 *)code == 0xFA1E0FF3)
        return code[4] == 0xC3;
    if (code[0] != 0xC3 || (uintptr_t)code % 16 != 0)
        return false;
    const uint8_t *nop = code + 1;
    while (*nop == 0x66 || *nop == 0x2E)
        nop++;
    uint32_t filler = *(const TtUnaligned32 *)(code + 1);
    return filler == 0xCCCCCCCC || filler == 0x90909090 ||
           (nop[0] == 0x0F && nop[1] == 0x1F && nop[2] >= 0x40);
}
