// The x86-64 code that the host generates to count calls, as far as the runtime reads it back.
//
// A direct call, or a direct tail jump, leads to a counter stub of its own:
//
//     slow:    call    *by_site(%rip)
//     after:   jle     fast
//              jmp     *-16(%rsp)          to `resume`, or to a return stub that calls it
//              a TtSiteRecord
//     stub:    incl    %gs:slot            the thread's counter for this site; see counter.h
//              jg      slow
//              nop
//     fast:    the instructions that the callee's entry patch displaced, and some more
//              jmp     the rest of the callee
//
// `fast` holds a copy of the callee's first instructions because a jump costs more than the count.
//
// A processor keeps a branch that was ever taken in its tables, where that of a busy stub costs as
// much as the counter. So once the site rests, the runtime has `jg` and `nop` change places.
//
// For a module's call of its own function through the GOT, a guard before `stub` checks that the
// loader has not bound it to another module's.
//
// Any other call passes the callee's entry patch and comes to its trampoline, which looks up the
// counter by the return address:
//
//              .long   function - after    its entry or GOT slot
//              .long   TT_CALLEE_* flags >> 32
//     entry:   call    *by_caller(%rip)
//     after:   jle     body
//              jmp     *-16(%rsp)
//     resume:  mov     -96(%rsp), %r11
//     body:    the displaced instructions
//              jmp     the rest of the function
//
// If its address is taken, the entry patch first leads to a cache of the thread's busy callers. A
// few bits of the return address choose a "way" of two slots: a key, and a counter.
//
//     miss:    restore %r11 and %rax
//     around:  jmp     entry
//     cache:   save %r11 and %rax below the stack pointer
//     saved:   mov     (%rsp), %rax
//              mov     %eax, %r11d
//              and     $mask, %r11d
//              xor     %fs:0, %rax         so that a new thread misses in its creator's block
//              cmp     %rax, %gs:keys(,%r11,8)
//              jne     miss
//              incl    %gs:counters(,%r11,8)
//     hit:     restore %r11 and %rax
//              jg      around
//              nop
//              the displaced instructions, and a jump to the rest
//              .long   `after` - `cache`   just before the trampoline's function
//
// After an indirect tail jump the return address would name the wrong caller. So the jump looks up
// its own counter, by its target, and goes on to the target's `body`. Its cache has four slots to a
// way, of which the third holds that address. Most such jumps have one target, so a first way comes
// before the others, and needs no choosing.
//
//              save %r11, and load the target into it
//              mov     %r11, -24(%rsp)
//     first:   cmp     %r11, %gs:key
//              jne     other
//              mov     %gs:body, %r11
//              incl    %gs:counter
//              jg      other
//              nop
//              mov     %r11, -24(%rsp)
//              restore %r11
//              jmp     *-24(%rsp)
//     other:   restore %r11
//     cache:   as above, but by the target, and ending in a jump to its body
//     miss:    restore %r11 and %rax
//     around:  push    -24(%rsp)
//              pop     -16(%rsp)
//              call    *by_target(%rip)
//     after:   jmp     *-16(%rsp)
//              .long   the distance from `after` to the end of the jump
//
// The flags are dead at a call, and so is all that lies below the stack pointer.
#pragma once

#include <stdint.h>

#define TT_RAISE_SLOT "\x65\xFF\x04\x25"   // incl %gs:
#define TT_SAVE_R11 "\x4C\x89\x5C\x24\xF8" // mov %r11, -8(%rsp)
#define TT_SHORT_NOP "\x66\x90"
#define TT_GUARD_START "\x4C\x8D\x1D" // lea callee(%rip), %r11

// Distances from `after`, and within a counter stub.
enum {
    TT_AFTER_CALL = 6,      // Back to the call.
    TT_AFTER_FUNCTION = 14, // Back to a trampoline's function.
    TT_AFTER_CACHE = 18,    // Back to the distance of its cache.
    TT_AFTER_TARGETS = 109, // Back to a jump's cache.
    TT_AFTER_RESUME = 6,
    TT_AFTER_BODY = 11,
    TT_AFTER_SITE_RECORD = 6,
    TT_AFTER_JUMP_END = 4,
    TT_STUB_SLOT = 4, // The offset in the thread's block.
    TT_STUB_BRANCH = 8,
    TT_STUB_FAST = 12,
};

// Distances from `cache`, in a cache of callers and in one of targets.
enum {
    TT_CACHE_MISS = 15, // Back, like the next.
    TT_CACHE_AROUND = 5,
    TT_CACHE_SAVED = 10, // Restoring takes as many bytes.
    TT_CACHE_MASK = 20,
    TT_CACHE_HIT = 50,
    TT_TARGETS_MASK = 25,
    TT_TARGETS_HIT = 64,
    TT_TARGETS_AROUND = 95,
    TT_TARGETS_FIRST = 52, // Back.
    TT_FIRST_BRANCH = 28,  // From `first`, like the next.
    TT_FIRST_OTHER = 47,
    TT_TARGET_SLOTS = 4,  // To a way.
    TT_MASK_TO_KEYS = 15, // From the mask to the offset of the first key in the thread's block.
};

typedef struct __attribute__((packed)) {
    int32_t trampoline; // From this stub's `after` to that of the callee's trampoline.
    int32_t site;       // From the callee's `function` to the end of the call or jump.
    uint8_t is_jump;
} TtSiteRecord;

#define TT_CALLEE_NEVER_TIMED (1ULL << 63) // It needs its true return address.
#define TT_CALLEE_ALWAYS_TIMED (1ULL << 62)
#define TT_CALLEE_LIBRARY (1ULL << 61)
#define TT_CALLEE_CACHED (1ULL << 60)
#define TT_CALLEE_LOCKS (1ULL << 59)
#define TT_CALLEE_ADDRESS ((1ULL << 56) - 1)

// The function of a trampoline, with its flags, from the word before it.
static inline uint64_t tt_callee_of(uint64_t word, uint64_t after) {
    return (word & ~TT_CALLEE_ADDRESS) | (after + (uint64_t)(int32_t)word);
}
