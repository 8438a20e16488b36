// Finds the functions in x86-64 code that has neither symbols nor unwind tables, such as musl or a
// stripped Free Pascal program.
//
// One begins where a call leads, and wherever the one before has ended: after a return or a jump
// that none of its branches leads past. One that jumps through a register may have cases that no
// branch shows, so it ends only at a call's target or at the zeros between two sections.
#include "data/symbols/elf-private.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    // Less than this is start-up code or padding.
    SMALLEST_GAP = 48,
    LEAST_UNKNOWN = 2048,
    UNKNOWN_PARTS = 4, // In a module that uses libraries, a part in this many has to be unknown.
    LANDING_BYTES = 4,
};

typedef struct {
    guint64 address, end;
    const guint8 *bytes;
} Span;

typedef struct {
    TtElf *elf;
    ZydisDecoder decoder;
    GArray *called;      // guint64, in order.
    GHashTable *pointed; // The addresses of code that words of data hold.
} Search;

typedef struct {
    guint size; // 0 for bytes that are no instruction.
    guint64 target;
    gboolean is_call, is_branch, is_filler, ends_flow, is_computed;
} Step;

static Step decode(const Search *search, const Span *span, guint64 at) {
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
            &search->decoder, NULL, span->bytes + (at - span->address), span->end - at, &decoded)))
        return (Step){0};
    ZydisMnemonic name = decoded.mnemonic;
    gboolean is_direct = decoded.raw.imm[0].is_relative;
    gboolean through_slot = decoded.raw.modrm.mod == 0 && decoded.raw.modrm.rm == 5;
    return (Step){
        .size = decoded.length,
        .target = is_direct ? at + decoded.length + (guint64)decoded.raw.imm[0].value.s : 0,
        .is_call = is_direct && name == ZYDIS_MNEMONIC_CALL,
        .is_branch = is_direct && name != ZYDIS_MNEMONIC_CALL,
        .is_filler = name == ZYDIS_MNEMONIC_NOP || name == ZYDIS_MNEMONIC_INT3,
        .ends_flow = name == ZYDIS_MNEMONIC_RET || name == ZYDIS_MNEMONIC_JMP ||
                     name == ZYDIS_MNEMONIC_UD2 || name == ZYDIS_MNEMONIC_HLT,
        .is_computed = name == ZYDIS_MNEMONIC_JMP && !is_direct && !through_slot,
    };
}

// How many bytes of a linker's padding there are at `at`. No compiler emits two zeros as code.
static guint64 count_zeros(const Span *span, guint64 at, gboolean after_end) {
    guint64 end = at;
    while (end < span->end && !span->bytes[end - span->address])
        end++;
    return end - at > 1 || (after_end && end % 8 == 0) ? end - at : 0;
}

static void list_calls(Search *search, const Span *span) {
    Step step = {0};
    for (guint64 at = span->address; at < span->end;) {
        guint64 zeros = count_zeros(span, at, step.ends_flow);
        step = zeros ? (Step){0} : decode(search, span, at);
        if (step.is_call)
            g_array_append_val(search->called, step.target);
        at += MAX(zeros + step.size, 1);
    }
}

// The first place from `address` on that a call leads to.
static guint64 next_called(const Search *search, guint64 address) {
    const guint64 *rows = (const guint64 *)search->called->data;
    guint next = tt_rows_below(rows, search->called->len, sizeof *rows, address);
    return next < search->called->len ? rows[next] : G_MAXUINT64;
}

// Returns where the function at `start` ends, without the padding after it.
static guint64 find_end(const Search *search, const Span *span, guint64 start) {
    guint64 limit = MIN(next_called(search, start + 1), span->end), end = start, reach = start;
    gboolean is_computed = FALSE;
    Step step = {0};
    for (guint64 at = start; at < limit && !count_zeros(span, at, step.ends_flow);
         at += step.size) {
        step = decode(search, span, at);
        if (!step.size || at + step.size > limit)
            return MAX(end, start + 1);
        end = step.is_filler ? end : at + step.size;
        reach = step.is_branch && step.target < limit ? MAX(reach, step.target) : reach;
        is_computed |= step.is_computed;
        if (step.ends_flow && reach < end && !is_computed)
            break;
    }
    return MAX(end, start + 1);
}

// A push, or a subtraction from the stack pointer.
static gboolean has_prologue(const guint8 *code, guint64 size) {
    static const char *const beginnings[] = {"\x48\x83\xEC", "\x48\x81\xEC", "\x48\x8D\x64\x24",
                                             "\x48\x8D\xA4\x24", "\xF3\x0F\x1E\xFA"};
    for (gsize i = 0; i < G_N_ELEMENTS(beginnings) && size > LANDING_BYTES; i++)
        if (memcmp(code, beginnings[i], strlen(beginnings[i])) == 0)
            return TRUE;
    return size > 2 && (*code == 0x53 || *code == 0x55 || (*code == 0x41 && code[1] >> 2 == 0x15));
}

// What nothing shows to be a function may be a table amid the code, and so is left untyped.
static void divide(const Search *search, const Span *gap, GArray *functions) {
    for (guint64 at = gap->address; at < gap->end;) {
        guint64 zeros = count_zeros(gap, at, TRUE);
        Step step = zeros ? (Step){0} : decode(search, gap, at);
        gboolean is_called = next_called(search, at) == at;
        if (!is_called && (!step.size || step.is_filler)) {
            at = MIN(at + MAX(zeros + step.size, 1), next_called(search, at));
            continue;
        }
        guint64 end = find_end(search, gap, at);
        gboolean is_proven = is_called ||
                             g_hash_table_contains(search->pointed, GSIZE_TO_POINTER(at)) ||
                             has_prologue(gap->bytes + (at - gap->address), end - at);
        tt_elf_add_nameless(search->elf, functions, at, end - at, is_proven ? 0 : TT_ELF_UNTYPED);
        at = end;
    }
}

static void list_pointers(Search *search, const TtElfSection *section, guint64 low, guint64 high) {
    for (guint64 at = -section->address % 8, word; at + sizeof word <= section->size;
         at += sizeof word) {
        memcpy(&word, section->bytes + at, sizeof word);
        if (word >= low && word < high)
            g_hash_table_add(search->pointed, GSIZE_TO_POINTER(word));
    }
}

// Appends all the code of a section to `spans`, and what no function holds to `gaps` as well.
static void list_spans(const TtElfSection *section, const GArray *functions, GArray *spans,
                       GArray *gaps) {
    const TtElfFunction *rows = (const TtElfFunction *)functions->data;
    guint64 at = section->address, end = section->address + section->size;
    for (guint i = tt_rows_below(rows, functions->len, sizeof *rows, at); at < end; i++) {
        guint64 next = i < functions->len ? MIN(rows[i].address, end) : end;
        guint64 after = next < end ? MIN(next + rows[i].size, end) : end;
        if (next > at && next - at >= SMALLEST_GAP)
            g_array_append_vals(gaps, &(Span){at, next, section->bytes + (at - section->address)},
                                1);
        if (next >= at && after > next)
            g_array_append_vals(
                spans, &(Span){next, after, section->bytes + (next - section->address)}, 1);
        at = MAX(at, after);
    }
}

static guint64 sum_sizes(const GArray *spans) {
    guint64 size = 0;
    for (guint i = 0; i < spans->len; i++)
        size += g_array_index(spans, Span, i).end - g_array_index(spans, Span, i).address;
    return size;
}

void tt_elf_search_code(TtElf *elf, GArray *functions) {
    if (elf->info.machine != EM_X86_64 || elf->info.bits != 64 || elf->info.go)
        return;
    g_autoptr(GArray) called = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autoptr(GHashTable) pointed = g_hash_table_new(NULL, NULL);
    Search search = {elf, .called = called, .pointed = pointed};
    ZydisDecoderInit(&search.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&search.decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(Span));
    guint count;
    const TtElfSection *sections = tt_elf_sections(elf, &count);
    for (const TtElfSection *section = sections; section < sections + count; section++)
        if (section->executable && !tt_elf_is_plt(section))
            list_spans(section, functions, spans, gaps);
    guint64 unknown = sum_sizes(gaps);
    // Whatever has a C library of its own makes its threads in code that has to be known.
    if (elf->info.needed[0]
            ? unknown < LEAST_UNKNOWN || unknown < (unknown + sum_sizes(spans)) / UNKNOWN_PARTS
            : unknown == 0)
        return;
    g_array_append_val(called, elf->info.entry);
    g_array_append_vals(spans, gaps->data, gaps->len);
    for (guint i = 0; i < spans->len; i++)
        list_calls(&search, &g_array_index(spans, Span, i));
    g_array_sort(called, tt_compare_addresses);
    for (const TtElfSection *section = sections; section < sections + count; section++)
        if (!section->executable)
            list_pointers(&search, section, g_array_index(gaps, Span, 0).address,
                          g_array_index(gaps, Span, gaps->len - 1).end);
    for (guint i = 0; i < gaps->len; i++)
        divide(&search, &g_array_index(gaps, Span, i), functions);
    g_array_sort(functions, tt_compare_addresses);
}
