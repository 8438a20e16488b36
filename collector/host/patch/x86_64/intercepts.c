// Leads to the runtime the system calls that may start a program or install a seccomp filter.
//
// A "syscall" is too short for a jump, and a thread may be asleep in it. So the instructions before
// it are moved, and their copy goes back to it by way of the runtime:
//
//              jmp     copy                copy:   mov     $59, %eax
//     here:    syscall                             lea     here(%rip), %rcx
//                                                  jmp     *TtArea.system_call
#include "collector/host/patch/displaced-range.h"
#include "collector/host/patch/x86_64/system-calls.h"
#include "collector/protocol/system-calls.h"

#include <string.h>

typedef guint8 Bytes __attribute__((vector_size(16), aligned(1), may_alias));
typedef guint64 Words __attribute__((vector_size(16)));

// How far before a system call its number is looked for, and instructions are moved.
enum { REACH = 64 };

enum { LONGEST_WRAPPER = 96, LOAD_EAX = 0xB8 };

static gboolean is_clone(gint64 number) {
    return number == TT_CALL_CLONE || number == TT_CALL_CLONE3 || number == TT_CALL_FORK;
}

static gboolean is_intercepted(gint64 number, gboolean freestanding) {
    return (freestanding && is_clone(number)) || number == TT_CALL_EXECVE ||
           number == TT_CALL_EXECVEAT || number == TT_CALL_PRCTL || number == TT_CALL_SECCOMP;
}

static gboolean take_before(const TtCodeMap *map, const TtCodeRange *range, guint64 address,
                            TtInstruction *instruction) {
    if (address == range->address || tt_marks(map, address) & TT_MARK_WAYS_IN)
        return FALSE;
    tt_code_map_decode_before(map, range, address, instruction);
    return instruction->flow <= TT_FLOW_NOP && !(instruction->traits & TT_INSTRUCTION_FIXED) &&
           !tt_code_map_any(map, instruction->address, address,
                            TT_MARK_MOVED | TT_MARK_TAKEN | TT_MARK_DATA);
}

// Without a sweep any instruction may be the target of a jump, so only a single one is overwritten.
static gboolean place(TtCodeMap *map, TtCodeRange *range, guint64 call, gboolean is_swept) {
    TtExitSite site = {call, call, 0, FALSE};
    TtInstruction instruction;
    guint64 room = 0;
    while (room < TT_JUMP_BYTES && call - site.address < REACH &&
           take_before(map, range, site.address, &instruction)) {
        site.address = instruction.address;
        room = (is_swept ? call : instruction.end) - site.address;
    }
    if (range->way == TT_WAY_JUMP && site.address == range->moved_end &&
        !(tt_marks(map, site.address) & TT_MARK_WAYS_IN)) {
        tt_code_map_change(map, site.address, call, TT_MARK_MOVED, 0);
        range->moved_end = call;
        return TRUE;
    }
    if (room >= TT_SHORT_JUMP_BYTES && room < TT_JUMP_BYTES)
        site.hop = tt_code_map_take_hop(map, site.address + TT_SHORT_JUMP_BYTES);
    if (room < TT_JUMP_BYTES && !site.hop)
        return FALSE;
    tt_displaced_exit_take(map, &site);
    return TRUE;
}

// It gets the thread's flag first, and the number of the call second.
gboolean tt_code_map_is_cancellation_point(const TtCodeMap *map, guint64 start, guint64 end) {
    static const char moves[] = "\x49\x89\xFB\x48\x89\xF0"; // %rdi to %r11, and %rsi to %rax
    const guint8 *code = tt_elf_bytes(map->elf, start, end - start);
    return code && memmem(code, end - start, moves, sizeof moves - 1);
}

// A whole C library has many calls whose number was loaded further back. One can be of interest
// only if its function loads such a number, or is a wrapper that takes any. Returns whether it may
// start a program.
static gboolean judge_miss(TtCodeMap *map, const TtCodeRange *range, const TtSystemCall *call) {
    gboolean is_unknown = call->likely_number == TT_UNKNOWN_VALUE;
    gboolean clones =
        is_clone(call->likely_number) ||
        (is_unknown && range->end - range->address <= LONGEST_WRAPPER && tt_elf_info(map->elf)->go);
    gboolean starts = is_intercepted(call->likely_number, FALSE) ||
                      (is_unknown && range->end - range->address <= LONGEST_WRAPPER);
    TtInstruction load;
    for (guint64 at = range->address;
         is_unknown && at < range->end && tt_code_map_decode(map, at, &load); at = load.end) {
        if (load.bytes[0] != LOAD_EAX)
            continue;
        clones |= is_clone(load.immediate);
        starts |= is_intercepted(load.immediate, FALSE);
    }
    map->missed_clones += clones;
    return starts && !clones;
}

static guint place_in_range(TtCodeMap *map, TtCodeRange *range, gboolean is_swept) {
    g_autoptr(GArray) calls = tt_code_map_system_calls(map, range);
    guint missed = 0;
    for (guint i = 0; i < calls->len; i++) {
        const TtSystemCall *call = &g_array_index(calls, TtSystemCall, i);
        guint64 start = MAX(range->address, call->address - MIN(call->address, REACH));
        if ((call->is_sure && !is_intercepted(call->number, map->freestanding)) ||
            tt_code_map_is_cancellation_point(map, start, call->address))
            continue;
        if (place(map, range, call->address, is_swept)) {
            g_array_append_val(map->intercepts, call->address);
            continue;
        }
        g_debug("%s: the system call at 0x%" G_GINT64_MODIFIER "x, likely number %" G_GINT64_FORMAT
                ", cannot be intercepted",
                tt_elf_info(map->elf)->path, call->address, call->likely_number);
        if (map->freestanding)
            missed += judge_miss(map, range, call);
        else
            missed += call->likely_number == TT_UNKNOWN_VALUE ||
                      is_intercepted(call->likely_number, FALSE);
    }
    return missed;
}

static gboolean follows_number(const guint8 *start, const guint8 *call, gboolean freestanding) {
    for (const guint8 *at = call - MIN(call - start, REACH); at + TT_JUMP_BYTES <= call; at++) {
        gint32 number;
        memcpy(&number, at + 1, sizeof number);
        if ((*at == LOAD_EAX && is_intercepted(number, freestanding)) ||
            (freestanding && memcmp(at, "\x31\xC0\xB0", 3) == 0 && is_clone(at[3])))
            return TRUE;
    }
    return FALSE;
}

// Every system library is searched, and memmem() is slow with a needle of two bytes.
static const guint8 *find_system_call(const guint8 *at, const guint8 *end) {
    for (; end - at > (gssize)sizeof(Bytes); at += sizeof(Bytes)) {
        Words found = (Words)((*(const Bytes *)at == 0x0F) & (*(const Bytes *)(at + 1) == 0x05));
        if (found[0] | found[1])
            break;
    }
    return memmem(at, end - at, "\x0F\x05", 2);
}

GArray *tt_module_find_intercept_suspects(TtElf *elf, gboolean freestanding) {
    GArray *suspects = g_array_new(FALSE, FALSE, sizeof(guint64));
    guint count;
    const TtElfSection *sections = tt_elf_sections(elf, &count);
    for (const TtElfSection *section = sections; section < sections + count; section++) {
        const guint8 *at = section->bytes, *end = at + section->size;
        for (; section->executable && (at = find_system_call(at, end)); at++)
            if (follows_number(section->bytes, at, freestanding))
                g_array_append_val(suspects, (guint64){section->address + (at - section->bytes)});
    }
    guint64 wrapper;
    if (suspects->len > 0 && tt_elf_exports(elf, "syscall") &&
        tt_elf_defines(elf, "syscall", &wrapper))
        g_array_append_val(suspects, wrapper);
    g_array_sort(suspects, tt_compare_addresses);
    return suspects;
}

// Suspects in code that belongs to no function, or that could not be decoded.
static guint count_strays(const TtCodeMap *map, gboolean freestanding) {
    g_autoptr(GArray) suspects = tt_module_find_intercept_suspects(map->elf, freestanding);
    guint count = 0;
    for (guint i = 0; i < suspects->len; i++) {
        const TtCodeRange *range = tt_code_map_range_at(map, g_array_index(suspects, guint64, i));
        count += !range || range->traits & TT_RANGE_UNDECODABLE;
    }
    return count;
}

guint tt_code_map_place_intercepts(TtCodeMap *map, const GArray *suspects) {
    guint missed = 0, next = 0;
    for (guint i = 0; i < map->ranges->len; i++) {
        TtCodeRange *range = tt_code_range(map, i);
        gboolean makes_calls = !suspects && range->traits & TT_RANGE_SYSTEM_CALL;
        for (; suspects && next < suspects->len; next++) {
            guint64 suspect = g_array_index(suspects, guint64, next);
            if (suspect >= range->end)
                break;
            makes_calls |= suspect >= range->address;
        }
        // What looks like a system call there may be data.
        if (makes_calls && !(range->traits & TT_RANGE_UNDECODABLE))
            missed += place_in_range(map, range, !suspects);
    }
    if (map->freestanding) {
        guint others = count_strays(map, FALSE);
        map->missed_clones += count_strays(map, TRUE) - others;
        missed += others;
    }
    g_array_sort(map->exit_sites, tt_compare_addresses);
    return missed;
}
