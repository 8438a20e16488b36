// Decoding operands would double the time, and the raw fields tell all that is needed.
#include "collector/host/patch/x86_64/decode.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <string.h>

enum {
    MOST_FORKS = 8192,
    BYTES_PER_FORK = 8, // Of code. A small module would not repay the clearing of large tables.
    FIRST_SHAPE = MOST_FORKS,
    MOST_SHAPES = G_MAXUINT16 - FIRST_SHAPE,
    READ_AHEAD = ZYDIS_MAX_INSTRUCTION_LENGTH + 8,
    RSP = 4,
    RBP = 5,
    STATUS_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF |
                   ZYDIS_CPUFLAG_OF,
};

typedef ZydisDecodedInstruction Decoded;

// A number within an instruction. It reads as 0 if it has no bits.
typedef struct {
    guint8 at, bits;
} Number;

// What is true of an instruction whatever its numbers are.
typedef struct {
    guint32 traits;
    guint8 length, flow, field, field_size, opcode, modrm_at;
    Number displacement, immediate, distance, growth;
    gint8 pushed, growth_sign;
    bool unsigned_immediate;
    bool indexes_stack; // It counts as on the stack only below the stack pointer.
} Shape;

// Decoding takes most of the time before a large program starts, and compilers use few distinct
// instructions once their numbers are set aside. So each shape is remembered in a trie, under the
// bytes that come before its displacement and immediates. A hash table would miss the caches.
struct TtDecoder {
    ZydisDecoder zydis;
    guint last_fork, shape_count, most_forks, most_shapes;
    Shape *shapes;
    guint16 forks[][256]; // For the next byte: another fork, FIRST_SHAPE + a shape, or 0.
};

TtDecoder *tt_decoder_new(gsize code_size) {
    guint forks = CLAMP(code_size / BYTES_PER_FORK, 1, MOST_FORKS);
    TtDecoder *decoder = g_malloc0(sizeof *decoder + forks * sizeof *decoder->forks);
    decoder->most_forks = forks;
    decoder->most_shapes = MIN(code_size, MOST_SHAPES);
    decoder->shapes = g_new(Shape, decoder->most_shapes);
    ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

void tt_decoder_free(TtDecoder *decoder) {
    g_free(decoder->shapes);
    g_free(decoder);
}

// It has no branch, since the processor could not predict one.
static gint64 read_number(const guint8 *bytes, Number number) {
    guint64 word;
    memcpy(&word, bytes + number.at, sizeof word);
    guint spare = -number.bits & 63;
    return (gint64)(GUINT64_FROM_LE(word) << spare) >> spare & -(gint64)(number.bits != 0);
}

static const Shape *recall(const TtDecoder *decoder, const guint8 *bytes) {
    guint next = decoder->forks[0][*bytes];
    while (next && next < FIRST_SHAPE)
        next = decoder->forks[next][*++bytes];
    return next ? &decoder->shapes[next - FIRST_SHAPE] : NULL;
}

static void remember(TtDecoder *decoder, const guint8 *bytes, const Decoded *decoded, Shape shape) {
    guint length = decoded->raw.disp.size     ? decoded->raw.disp.offset
                   : decoded->raw.imm[0].size ? decoded->raw.imm[0].offset
                                              : decoded->length;
    // 3DNow! has its opcode last.
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW ||
        decoder->last_fork + length >= decoder->most_forks ||
        decoder->shape_count == decoder->most_shapes)
        return;
    guint16 *next = &decoder->forks[0][*bytes];
    for (guint i = 1; i < length; i++) {
        *next = *next ? *next : ++decoder->last_fork;
        next = &decoder->forks[*next][bytes[i]];
    }
    *next = FIRST_SHAPE + decoder->shape_count;
    decoder->shapes[decoder->shape_count++] = shape;
}

static Number immediate_of(const Decoded *decoded) {
    return (Number){decoded->raw.imm[0].offset, decoded->raw.imm[0].size};
}

// Whether the base register is one of %r8 to %r15. The vector encodings store the bit inverted.
static gboolean base_is_extended(const Decoded *decoded) {
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return !decoded->raw.vex.B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return !decoded->raw.evex.B;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return !decoded->raw.xop.B;
    default:
        return decoded->raw.rex.B;
    }
}

static void read_memory_operand(const Decoded *decoded, Shape *out) {
    gboolean has_sib = (decoded->attributes & ZYDIS_ATTRIB_HAS_SIB) != 0;
    guint base = has_sib ? decoded->raw.sib.base : decoded->raw.modrm.rm;
    gboolean indexed = has_sib && (decoded->raw.sib.index != RSP || decoded->raw.rex.X);
    out->displacement = (Number){decoded->raw.disp.offset, decoded->raw.disp.size};
    if (decoded->mnemonic == ZYDIS_MNEMONIC_LEA)
        out->traits |= TT_INSTRUCTION_ADDRESS | (indexed ? TT_INSTRUCTION_SUM : 0);

    if (base == RBP && decoded->raw.modrm.mod == 0 && !has_sib) {
        out->traits |= TT_INSTRUCTION_RELATIVE;
        out->traits |= decoded->address_width == 64 ? 0 : TT_INSTRUCTION_FIXED;
        out->distance = out->displacement;
        out->field = decoded->raw.disp.offset;
        out->field_size = 4;
        if (decoded->opcode == 0x8B && decoded->length == 7 && decoded->raw.rex.W)
            out->traits |= TT_INSTRUCTION_LOAD;
    } else if (base == RBP && decoded->raw.modrm.mod == 0) {
        out->traits |= indexed && decoded->raw.sib.scale == 3 ? TT_INSTRUCTION_INDEXED : 0;
    } else if (base_is_extended(decoded) || decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) {
        // "lock or $0, (%rsp)" is a fence, which does not care what is there.
    } else if (base == RSP) {
        out->traits |= out->flow == TT_FLOW_CALL ? TT_INSTRUCTION_FIXED : 0;
        out->traits |= indexed ? 0 : TT_INSTRUCTION_ON_STACK;
        out->indexes_stack = indexed;
    } else if (base == RBP && !indexed) {
        out->traits |= TT_INSTRUCTION_ON_FRAME;
    }
}

static void read_register_operand(const Decoded *decoded, Shape *out) {
    guint rm = decoded->raw.modrm.rm | decoded->raw.rex.B << 3;
    guint reg = decoded->raw.modrm.reg | decoded->raw.rex.R << 3;
    gboolean immediate = decoded->raw.imm[0].size != 0;
    gboolean add = decoded->mnemonic == ZYDIS_MNEMONIC_ADD;
    gboolean move = decoded->mnemonic == ZYDIS_MNEMONIC_MOV;
    guint to = decoded->opcode == 0x89 ? rm : reg, from = decoded->opcode == 0x89 ? reg : rm;
    if (out->flow == TT_FLOW_CALL || out->flow == TT_FLOW_JUMP) {
        out->traits |= TT_INSTRUCTION_REGISTER;
    } else if (decoded->operand_width != 64) {
        return;
    } else if ((add || decoded->mnemonic == ZYDIS_MNEMONIC_SUB) && immediate && rm == RSP) {
        out->growth = immediate_of(decoded);
        out->growth_sign = add ? -1 : 1;
    } else if (add && !immediate) {
        out->traits |= TT_INSTRUCTION_SUM;
    } else if (move && to == RBP && from == RSP) {
        out->traits |= TT_INSTRUCTION_SETS_FRAME;
    } else if (move && to == RSP) {
        out->traits |= TT_INSTRUCTION_SETS_STACK;
    }
}

static void read_kind(const Decoded *decoded, Shape *out) {
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        // The neighbours of the two real ones are reserved, and newer processors use them.
        out->flow = decoded->opcode == 0x90 || decoded->opcode == 0x1F ? TT_FLOW_NOP : TT_FLOW_NEXT;
        break;
    case ZYDIS_MNEMONIC_INT3:
        out->flow = TT_FLOW_TRAP;
        out->traits |= TT_INSTRUCTION_FIXED;
        break;
    case ZYDIS_MNEMONIC_CALL:
        out->flow = TT_FLOW_CALL;
        break;
    case ZYDIS_MNEMONIC_JMP:
        out->flow = TT_FLOW_JUMP;
        break;
    case ZYDIS_MNEMONIC_RET:
        out->flow = TT_FLOW_RETURN;
        break;
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        out->flow = TT_FLOW_STOP;
        break;
    case ZYDIS_MNEMONIC_ENDBR64:
        out->traits |= TT_INSTRUCTION_LANDING;
        break;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
        out->pushed = 8;
        break;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFQ:
        out->pushed = -8;
        break;
    case ZYDIS_MNEMONIC_SYSCALL: // A thread may sleep here, and be moved back to repeat it.
        out->traits |= TT_INSTRUCTION_FIXED;
        break;
    default:
        break;
    }
}

static void read_branch(const Decoded *decoded, Shape *out) {
    out->traits |= TT_INSTRUCTION_DIRECT;
    out->distance = immediate_of(decoded);
    out->field = decoded->raw.imm[0].offset;
    out->field_size = decoded->raw.imm[0].size / 8;
    if (out->flow != TT_FLOW_NEXT)
        return;
    out->flow = TT_FLOW_BRANCH;
    out->traits |= TT_INSTRUCTION_HARMLESS;
    // loop, jrcxz and xbegin have no form that reaches further.
    if ((decoded->opcode & 0xF0) != 0x70 && (decoded->opcode & 0xF0) != 0x80)
        out->traits |= TT_INSTRUCTION_FIXED;
}

static void read_flags(const Decoded *decoded, Shape *out) {
    const ZydisAccessedFlags *flags = decoded->cpu_flags;
    if (!flags)
        return;
    // "sbb %eax, %eax" does depend on the carry; pushf and syscall only save what is there.
    if (flags->tested & STATUS_FLAGS && !out->pushed &&
        decoded->mnemonic != ZYDIS_MNEMONIC_SYSCALL &&
        decoded->meta.category != ZYDIS_CATEGORY_STRINGOP && out->flow != TT_FLOW_TRAP)
        out->traits |= TT_INSTRUCTION_READS_FLAGS;
    if ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & STATUS_FLAGS)
        out->traits |= TT_INSTRUCTION_SETS_FLAGS;
}

static gboolean is_plain_work(const Decoded *decoded) {
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
        return decoded->mnemonic != ZYDIS_MNEMONIC_DIV && decoded->mnemonic != ZYDIS_MNEMONIC_IDIV;
    case ZYDIS_CATEGORY_DATAXFER: // With an address and no ModRM byte, it may be anywhere.
        return decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM || !decoded->raw.disp.size;
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_LOGICAL_FP:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_POP:
        return TRUE;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_LEA ||
               decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE ||
               decoded->mnemonic == ZYDIS_MNEMONIC_CDQE;
    }
}

// A program may try an instruction to see whether the processor has it, so only the oldest count.
static gboolean is_harmless(const Decoded *decoded, const Shape *shape) {
    const guint nearby = TT_INSTRUCTION_ADDRESS | TT_INSTRUCTION_RELATIVE | TT_INSTRUCTION_ON_STACK;
    ZydisISAExt extension = decoded->meta.isa_ext;
    return (extension == ZYDIS_ISA_EXT_BASE || extension == ZYDIS_ISA_EXT_LONGMODE ||
            extension == ZYDIS_ISA_EXT_SSE || extension == ZYDIS_ISA_EXT_SSE2) &&
           !(decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) && is_plain_work(decoded) &&
           (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) || decoded->raw.modrm.mod == 3 ||
            shape->traits & nearby);
}

static Shape shape_of(const Decoded *decoded) {
    Shape shape = {.length = decoded->length,
                   .opcode = decoded->opcode,
                   .modrm_at = decoded->raw.modrm.offset};
    read_kind(decoded, &shape);
    if (shape.flow == TT_FLOW_NOP) {
        shape.traits |= TT_INSTRUCTION_HARMLESS;
        return shape;
    }
    read_flags(decoded, &shape);
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        shape.traits |= TT_INSTRUCTION_FIXED;
    if (decoded->raw.imm[0].is_relative) {
        read_branch(decoded, &shape);
        return shape;
    }
    if (decoded->raw.imm[0].size >= 32 || shape.flow == TT_FLOW_RETURN) {
        shape.immediate = immediate_of(decoded);
        shape.unsigned_immediate = !decoded->raw.imm[0].is_signed && shape.immediate.bits < 64;
    }
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM && decoded->raw.modrm.mod == 3)
        read_register_operand(decoded, &shape);
    else if (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM)
        read_memory_operand(decoded, &shape);
    shape.traits |= is_harmless(decoded, &shape) ? TT_INSTRUCTION_HARMLESS : 0;
    return shape;
}

static void fill_in(const Shape *shape, const guint8 *bytes, TtInstruction *out) {
    gint64 immediate = read_number(bytes, shape->immediate);
    out->end = out->address + shape->length;
    out->target = (out->end + read_number(bytes, shape->distance)) & -(guint64)(shape->field != 0);
    out->displacement = read_number(bytes, shape->displacement);
    out->immediate = shape->unsigned_immediate
                         ? immediate & (((gint64)1 << shape->immediate.bits) - 1)
                         : immediate;
    out->pushed = (gint32)(shape->pushed + shape->growth_sign * read_number(bytes, shape->growth));
    out->traits = shape->traits |
                  (shape->indexes_stack && out->displacement < 0 ? TT_INSTRUCTION_ON_STACK : 0);
    out->flow = shape->flow;
    out->field = shape->field;
    out->field_size = shape->field_size;
    out->opcode = shape->opcode;
    out->modrm_at = shape->modrm_at;
}

gboolean tt_decode_instruction(TtDecoder *decoder, const guint8 *bytes, gsize size, guint64 address,
                               TtInstruction *instruction) {
    instruction->address = address;
    instruction->bytes = bytes;
    guint8 padded[READ_AHEAD];
    if (size < READ_AHEAD)
        bytes = memcpy(memset(padded, 0, sizeof padded), bytes, size);
    const Shape *shape = recall(decoder, bytes);
    Shape fresh;
    if (!shape) {
        Decoded decoded;
        if (!ZYAN_SUCCESS(
                ZydisDecoderDecodeInstruction(&decoder->zydis, NULL, bytes, size, &decoded)))
            return FALSE;
        fresh = shape_of(&decoded);
        remember(decoder, bytes, &decoded, fresh);
        shape = &fresh;
    }
    fill_in(shape, bytes, instruction);
    return shape->length <= size;
}
