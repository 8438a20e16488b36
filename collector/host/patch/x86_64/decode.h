// Decodes x86-64 instructions into the few facts that patching needs.
#pragma once

#include <glib.h>

enum { TT_JUMP_BYTES = 5, TT_SHORT_JUMP_BYTES = 2, TT_DWARF_RBP = 6, TT_DWARF_RSP = 7 };

// The reach of a short jump, from its end.
enum { TT_SHORT_BACK = 128, TT_SHORT_FORWARD = 127 };

typedef enum {
    TT_FLOW_NEXT,
    TT_FLOW_NOP,
    TT_FLOW_TRAP, // int3, which linkers pad with.
    TT_FLOW_CALL,
    TT_FLOW_BRANCH, // Conditional.
    // After these, the next instruction is not reached.
    TT_FLOW_JUMP,
    TT_FLOW_RETURN,
    TT_FLOW_STOP,
} TtFlow;

typedef enum {
    TT_INSTRUCTION_DIRECT = 1 << 0,   // It branches to `target`.
    TT_INSTRUCTION_RELATIVE = 1 << 1, // Its memory operand is at `target`.
    TT_INSTRUCTION_ADDRESS = 1 << 2,  // It takes its operand's address, not its content.
    TT_INSTRUCTION_FIXED = 1 << 3,    // It cannot run at another address.
    TT_INSTRUCTION_LANDING = 1 << 4,  // endbr64.
    TT_INSTRUCTION_READS_FLAGS = 1 << 5,
    TT_INSTRUCTION_SETS_FLAGS = 1 << 6,
    TT_INSTRUCTION_ON_STACK = 1 << 7,    // Its operand is at `displacement` from %rsp,
    TT_INSTRUCTION_ON_FRAME = 1 << 8,    // or from %rbp.
    TT_INSTRUCTION_SETS_FRAME = 1 << 9,  // mov %rsp, %rbp.
    TT_INSTRUCTION_SUM = 1 << 10,        // It adds two registers.
    TT_INSTRUCTION_REGISTER = 1 << 11,   // It calls or jumps through a register.
    TT_INSTRUCTION_INDEXED = 1 << 12,    // Its operand is in a table of words at `displacement`.
    TT_INSTRUCTION_LOAD = 1 << 13,       // It is "mov target(%rip), %register", in its plain form.
    TT_INSTRUCTION_SETS_STACK = 1 << 14, // It copies another register to %rsp.
    // It goes on or branches, and touches only registers, the stack and the module's own data.
    TT_INSTRUCTION_HARMLESS = 1 << 15,
} TtInstructionTraits;

typedef struct {
    guint64 address, end, target;
    const guint8 *bytes;
    gint64 displacement, immediate; // The latter is 0 unless it is wide enough for an address.
    gint32 pushed;                  // By how much it lowers %rsp, where that is plain.
    guint16 traits;                 // TtInstructionTraits.
    guint8 flow;                    // TtFlow.
    guint8 field, field_size;       // Where the distance to `target` is.
    guint8 opcode, modrm_at;
} TtInstruction;

typedef struct TtDecoder TtDecoder;

// `code_size` is roughly how many bytes it is going to decode.
TtDecoder *tt_decoder_new(gsize code_size);
void tt_decoder_free(TtDecoder *decoder);

// FALSE unless the first of the `size` bytes are a valid instruction.
gboolean tt_decode_instruction(TtDecoder *decoder, const guint8 *bytes, gsize size, guint64 address,
                               TtInstruction *instruction);

static inline gboolean tt_ends_flow(const TtInstruction *instruction) {
    return instruction->flow >= TT_FLOW_JUMP;
}

static inline gboolean tt_is_system_call(const TtInstruction *instruction) {
    return instruction->opcode == 0x05 && instruction->bytes[0] == 0x0F;
}

static inline gboolean tt_is_direct(const TtInstruction *instruction) {
    return (instruction->traits & TT_INSTRUCTION_DIRECT) != 0;
}

// The number of the register that a TT_INSTRUCTION_LOAD fills.
static inline guint tt_loaded_register(const TtInstruction *load) {
    return (load->bytes[0] & 4) << 1 | (load->bytes[load->modrm_at] >> 3 & 7);
}

// That of the one which a TT_INSTRUCTION_REGISTER goes through. A REX prefix may extend it.
static inline guint tt_called_register(const TtInstruction *call) {
    gboolean is_high = call->modrm_at >= 2 && (call->bytes[call->modrm_at - 2] & 0xF1) == 0x41;
    return (guint)is_high << 3 | (call->bytes[call->modrm_at] & 7);
}

// Whether a callee keeps the register of this number: %rbx, %rbp, and %r12 to %r15.
static inline gboolean tt_register_survives_calls(guint number) {
    return number == 3 || number == 5 || number >= 12;
}
