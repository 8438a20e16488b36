#include "data/symbols/disassembly.h"

#include "data/symbols/elf-contents.h"

#include <Zydis/Zydis.h>
#include <elf.h>

gboolean tt_disassembly_supports(TtElf *elf) {
    return tt_elf_info(elf)->machine == EM_X86_64 || tt_elf_info(elf)->machine == EM_386;
}

static void clear_instruction(gpointer data) {
    g_free(((TtInstruction *)data)->text);
}

static void init_formatter(ZydisFormatter *formatter) {
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    const ZydisFormatterProperty paddings[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                               ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                               ZYDIS_FORMATTER_PROP_IMM_PADDING};
    for (gsize i = 0; i < G_N_ELEMENTS(paddings); i++)
        ZydisFormatterSetProperty(formatter, paddings[i], ZYDIS_PADDING_DISABLED);
}

static void find_target(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
                        const TtElfFunction *function, TtInstruction *row) {
    ZydisInstructionCategory category = decoded->meta.category;
    gboolean is_jump = category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;
    ZyanU64 target;
    if ((!is_jump && category != ZYDIS_CATEGORY_CALL) || decoded->operand_count_visible == 0 ||
        ZYAN_FAILED(ZydisCalcAbsoluteAddress(decoded, operand, row->address, &target)))
        return;
    if (is_jump && operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        row->jump_to = target;
    if (!is_jump || target - function->address >= function->size)
        row->callee = target;
}

GArray *tt_disassemble(TtElf *elf, const TtElfFunction *function) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(TtInstruction));
    g_array_set_clear_func(rows, clear_instruction);
    const guint8 *code = tt_elf_bytes(elf, function->address, function->size);
    gboolean wide = tt_elf_info(elf)->machine == EM_X86_64;
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    init_formatter(&formatter);
    for (guint32 at = 0; code && at < function->size;) {
        ZydisDecodedInstruction decoded;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        TtInstruction row = {function->address + at, .size = 1};
        char text[256];
        if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code + at, function->size - at, &decoded,
                                                operands)) &&
            ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
                                                         decoded.operand_count_visible, text,
                                                         sizeof text, row.address, NULL))) {
            row.size = decoded.length;
            find_target(&decoded, operands, function, &row);
        } else {
            g_snprintf(text, sizeof text, "db 0x%02x", code[at]);
        }
        row.text = g_strdup(text);
        g_array_append_val(rows, row);
        at += row.size;
    }
    return rows;
}
