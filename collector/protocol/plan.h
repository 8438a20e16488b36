// A plan: how to patch one module, as the host works it out and the runtime applies it.
//
// It is one block without pointers, the same wherever the module is loaded. Its "area" is copied to
// within 2 GB of the module and holds the trampolines and the counter stubs; its patches lead the
// module's code there. stubs.h draws what the area holds.
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

// `count` rows, `offset` bytes into the plan.
typedef struct {
    uint32_t offset, count;
} TtPlanTable;

typedef struct {
    uint64_t size;
    uint64_t start, end;     // The module's span, as in its file.
    TtPlanTable area;        // Bytes, which begin with a TtArea.
    TtPlanTable distances;   // uint32_t: where the area holds a 32-bit distance to the module.
    TtPlanTable addresses;   // uint32_t: where it holds a 64-bit address in the module.
    TtPlanTable spans;       // TtPlanSpan
    TtPlanTable patches;     // TtPlanPatch, in order of address.
    TtPlanTable moves;       // TtPlanMove, in order of address.
    TtPlanTable plain_sites; // TtPlainSite, for the first of the area's slots, in their order.

    // All 0 unless it is prelinked. Its area is then right as it is if it lies at `distance` from
    // the module's bias, and has slots from `first_slot` on. In its file the next page after the
    // plan may begin the patched copies of its spans, of `code_size` bytes in all.
    uint64_t distance, code_size;
    uint32_t first_slot;
} TtPlan;

// A plan goes by the id of the shared segment that holds it. The system has few of those, so from
// this number on a plan has none, and has to be asked for piece by piece.
#define TT_FIRST_UNSHARED_PLAN ((int64_t)1 << 32)

// A plan's file is in the host's cache. The area begins on a page of it.
enum { TT_PLAN_PAGE = 4096, TT_PLAN_FILE_OFFSET = TT_PLAN_PAGE };
#define TT_PLAN_SUFFIX ".ticktree-plan"

// A call that asks nothing of the runtime but a count. `function` is an entry or a GOT slot.
typedef struct {
    uint32_t function, end; // From the module's start.
} TtPlainSite;

typedef struct {
    uint32_t start, end;
} TtAreaSpan;

typedef struct {
    // The runtime's routines that the area's code calls, which it fills in: tt_patch_open and so
    // on where every call is timed, and otherwise tt_count_by_caller and so on.
    uint64_t open, enter, count, exit;
    uint64_t by_caller, by_site, by_target;
    uint64_t withdraw, system_call, heap;
    uint64_t loader_changed, go_by_caller, go_by_site, go_signal; // Only if it is freestanding.
    // It also fills in where the module starts, the segment of the plan, and the area's first slot.
    uint64_t module;
    int64_t plan;
    uint32_t first_slot;
    uint32_t size;
    uint32_t functions;     // Where the code for library calls ends and that for functions begins.
    uint32_t frames;        // Where the area's own .eh_frame_hdr is.
    uint32_t has_functions; // Some of the module's own are patched.
    TtPlanTable origins;    // TtOrigin, in order. These count from the start of the area.
    TtPlanTable slot_uses;  // uint32_t: where it holds the offset of a slot in a thread's block.
    TtPlanTable switches;   // TtStubSwitch, in order.
    TtPlanTable traces; // TtAreaSpan, in order: copies of instructions that no patch has touched.
    uint32_t slots, plain_sites; // How many it has.
    TtAreaSpan go_code;          // From the module's start.
} TtArea;

// The first two bytes of a stub that uses slots: as they are, and as a jump around all that does.
typedef struct {
    uint32_t at;
    uint16_t on, off;
} TtStubSwitch;

// The original instruction that a place in the area stands for, and all up to the next such place.
// Below TtArea.functions it is the GOT slot of a library function instead.
typedef struct {
    uint32_t copy;
    uint32_t original; // From the module's start, times two; plus one if %rsp is a word lower.
} TtOrigin;

// Whether a clone with these flags runs beside its parent with the same thread-local storage, so
// that both have to be withdrawn from measuring.
static inline bool tt_clone_shares_storage(int64_t flags) {
    return (flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS)) == CLONE_VM;
}

// Code that holds patches.
typedef struct {
    uint64_t address, size;
    uint64_t protection;      // As the loader maps it.
    uint64_t copy, copy_size; // The pages of it that a prelinked plan has a copy of.
} TtPlanSpan;

enum { TT_PATCH_BYTES = 7 };

// A plan's patches depend on each other, so they are all applied, or all undone, at once.
// Before undoing, move each thread that stands on a patch with `is_jump` to that jump's target.
typedef struct {
    uint64_t address;
    uint8_t size;
    uint8_t distance_at : 7; // Where `after` holds a 32-bit distance to the area; 0 if nowhere.
    uint8_t is_jump : 1;     // It is a "jmp rel32" where no instruction may have begun before.
    uint8_t before[TT_PATCH_BYTES], after[TT_PATCH_BYTES];
} TtPlanPatch;

// An instruction that a patch displaces. A thread that stands on it as the patches are applied has
// to go on from its copy, which stays valid after they are undone.
typedef struct {
    uint64_t address;
    uint64_t copy; // From the start of the area.
} TtPlanMove;

typedef enum {
    TT_PLAN_APPLIED,
    TT_PLAN_SHADOW_STACK, // The hardware would refuse a changed return address.
    TT_PLAN_NO_ROOM,      // There is no free address range near the module.
    TT_PLAN_DENIED,       // The system does not let the process change its code.
    TT_PLAN_MISMATCH,     // The code in memory is not the file's.
} TtPlanResult;

#define TT_PLAN_ROWS(plan, table, type)                                                            \
    ((const type *)((const char *)(plan) + (plan)->table.offset))

// What a patch writes, given the module's load bias and the address of its area.
static inline void tt_plan_patch_bytes(const TtPlanPatch *patch, uint64_t bias, uint64_t area,
                                       uint8_t bytes[TT_PATCH_BYTES]) {
    uint64_t carry = (uint32_t)(area - bias);
    for (unsigned i = 0; i < patch->size; i++) {
        if (!patch->distance_at || i < patch->distance_at || i >= patch->distance_at + 4U) {
            bytes[i] = patch->after[i];
            continue;
        }
        carry += patch->after[i];
        bytes[i] = (uint8_t)carry;
        carry >>= 8;
    }
}
