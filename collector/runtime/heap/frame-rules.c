#include "collector/runtime/heap/frame-rules.h"

#include <stdbool.h>
#include <stddef.h>

enum { RBP = 6, RSP = 7, RETURN_ADDRESS = 16, MOST_STATES = 8 };

// From the DWARF standard and the Linux Standard Base.
enum {
    ADVANCE = 1,
    OFFSET = 2,
    RESTORE = 3,
    ENCODING_FORMAT = 7,
    ENCODING_LEB128 = 1,
    TABLE_HEADER = 0x3B031B01, // Version 1, and the encodings that every linker uses.
    OP_DEREF = 0x06,
    OP_FROM_RBP = 0x70 + RBP,
};

enum {
    NOP,
    SET_LOC,
    ADVANCE_1,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    ARGS_SIZE = 0x2E,
};

typedef struct {
    TtFrameRule rule;
    TtFrameKind ending; // What the return address's own rule makes of it, or 0.
} State;

typedef struct {
    const uint8_t *at, *end;
    uintptr_t location;
    int64_t code_factor, data_factor;
    State now, initial, remembered[MOST_STATES];
    unsigned depth;
} Program;

static uint64_t read_fixed(Program *program, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)*program->at++ << 8 * i;
    return value;
}

static int64_t read_leb128(Program *program, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint64_t byte = *program->at++;
        value |= (byte & 0x7F) << shift % 64;
        if (byte < 0x80)
            return (int64_t)(is_signed && byte & 0x40 && shift < 57 ? value | ~0ULL << (shift + 7)
                                                                    : value);
    }
}

static uint64_t read_encoded(Program *program, uint8_t encoding) {
    unsigned format = encoding & ENCODING_FORMAT;
    if (format == ENCODING_LEB128)
        return read_leb128(program, false);
    return read_fixed(program, format >= 2 && format <= 4 ? 1U << (format - 1) : sizeof(void *));
}

static void set_saved(Program *program, int64_t number, TtSavedBp how, int64_t offset) {
    if (number == RETURN_ADDRESS)
        program->now.ending = how == TT_BP_AT_FRAME && offset == -8 ? 0 : TT_FRAME_OPAQUE;
    if (number != RBP)
        return;
    program->now.rule.bp = offset == (int16_t)offset ? how : TT_BP_LOST;
    program->now.rule.bp_offset = (int16_t)offset;
}

static void restore(Program *program, int64_t number) {
    if (number == RETURN_ADDRESS)
        program->now.ending = program->initial.ending;
    if (number == RBP)
        set_saved(program, number, program->initial.rule.bp, program->initial.rule.bp_offset);
}

static void set_base(Program *program, int64_t number) {
    program->now.rule.kind = number == RSP   ? TT_FRAME_FROM_SP
                             : number == RBP ? TT_FRAME_FROM_BP
                                             : TT_FRAME_OPAQUE;
}

// Whether the expression is the frame pointer plus `offset`, or with `loads` the word there.
static bool read_expression(Program *program, bool loads, int64_t *offset) {
    int64_t size = read_leb128(program, false);
    const uint8_t *end = program->at + size;
    bool matches = size >= 2 && *program->at++ == OP_FROM_RBP;
    *offset = matches ? read_leb128(program, true) : 0;
    matches = matches && program->at + loads == end && (!loads || *program->at == OP_DEREF);
    program->at = end;
    return matches;
}

static void run_on_register(Program *program, uint8_t code) {
    int64_t number = read_leb128(program, false), offset = 0;
    if (code == OFFSET_EXTENDED || code == OFFSET_EXTENDED_SF) {
        offset = read_leb128(program, code == OFFSET_EXTENDED_SF) * program->data_factor;
        set_saved(program, number, TT_BP_AT_FRAME, offset);
    } else if (code == RESTORE_EXTENDED) {
        restore(program, number);
    } else if (code == EXPRESSION || code == VAL_EXPRESSION) {
        bool known = read_expression(program, false, &offset) && code == EXPRESSION;
        set_saved(program, number, known ? TT_BP_AT_BP : TT_BP_LOST, offset);
    } else {
        if (code != UNDEFINED && code != SAME_VALUE)
            read_leb128(program, false);
        set_saved(program, number, code == SAME_VALUE ? TT_BP_KEPT : TT_BP_LOST, 0);
        if (code == UNDEFINED && number == RETURN_ADDRESS)
            program->now.ending = TT_FRAME_OUTERMOST;
    }
}

static void run_on_frame(Program *program, uint8_t code) {
    TtFrameRule *rule = &program->now.rule;
    int64_t offset = rule->offset;
    if (code == DEF_CFA || code == DEF_CFA_SF || code == DEF_CFA_REGISTER)
        set_base(program, read_leb128(program, false));
    if (code == DEF_CFA || code == DEF_CFA_OFFSET)
        offset = read_leb128(program, false);
    else if (code == DEF_CFA_SF || code == DEF_CFA_OFFSET_SF)
        offset = read_leb128(program, true) * program->data_factor;
    else if (code == DEF_CFA_EXPRESSION)
        rule->kind = read_expression(program, true, &offset) ? TT_FRAME_REALIGNED : TT_FRAME_OPAQUE;
    rule->offset = (int32_t)offset;
}

// False for an instruction that no compiler or assembler writes.
static bool run_extended(Program *program, uint8_t code) {
    if (code >= ADVANCE_1 && code <= ADVANCE_4)
        program->location += read_fixed(program, 1U << (code - ADVANCE_1)) * program->code_factor;
    else if ((code >= DEF_CFA && code <= DEF_CFA_EXPRESSION) || code == DEF_CFA_SF ||
             code == DEF_CFA_OFFSET_SF)
        run_on_frame(program, code);
    else if (code == REMEMBER_STATE && program->depth < MOST_STATES)
        program->remembered[program->depth++] = program->now;
    else if (code == RESTORE_STATE && program->depth > 0)
        program->now = program->remembered[--program->depth];
    else if ((code >= OFFSET_EXTENDED && code <= REGISTER) ||
             (code >= EXPRESSION && code <= VAL_EXPRESSION))
        run_on_register(program, code);
    else if (code == ARGS_SIZE)
        read_leb128(program, false);
    else
        return code == NOP;
    return true;
}

static bool run(Program *program, uintptr_t address) {
    while (program->at < program->end && program->location <= address) {
        uint8_t code = *program->at++, operand = code & 0x3F;
        if (code >> 6 == ADVANCE)
            program->location += operand * program->code_factor;
        else if (code >> 6 == OFFSET)
            set_saved(program, operand, TT_BP_AT_FRAME,
                      read_leb128(program, false) * program->data_factor);
        else if (code >> 6 == RESTORE)
            restore(program, operand);
        else if (!run_extended(program, code))
            return false;
    }
    return true;
}

static void open_entry(Program *program, const uint8_t *entry) {
    program->at = entry;
    uint64_t size = read_fixed(program, 4);
    program->end = program->at + size;
}

// What an entry that is common to many functions says about theirs.
typedef struct {
    uint8_t encoding;
    bool is_sized, is_signal;
} Common;

static Common read_common(Program *program, const uint8_t *entry) {
    open_entry(program, entry);
    program->at += 4;
    uint8_t version = *program->at++;
    const uint8_t *letters = program->at;
    while (*program->at++)
        continue;
    program->code_factor = read_leb128(program, false);
    program->data_factor = read_leb128(program, true);
    version == 1 ? (void)program->at++ : (void)read_leb128(program, false);
    Common common = {.is_sized = *letters == 'z'};
    int64_t size = common.is_sized ? read_leb128(program, false) : 0;
    const uint8_t *instructions = program->at + size;
    for (; common.is_sized && *letters; letters++) {
        if (*letters == 'R')
            common.encoding = *program->at++;
        else if (*letters == 'P')
            read_encoded(program, *program->at++);
        program->at += *letters == 'L';
        common.is_signal |= *letters == 'S';
    }
    program->at = instructions;
    return common;
}

typedef struct {
    int32_t start, entry; // From the beginning of the index.
} IndexRow;

static const IndexRow *find_row(uintptr_t index, uintptr_t address) {
    const uint32_t *header = (const uint32_t *)index;
    if (!index || header[0] != TABLE_HEADER || header[2] == 0)
        return NULL;
    const IndexRow *row = (const IndexRow *)(header + 3);
    for (uint32_t count = header[2]; count > 1; count -= count / 2)
        row += index + (intptr_t)row[count / 2].start <= address ? count / 2 : 0;
    return row;
}

TtFrameRule tt_frame_rule_find(uintptr_t index, uintptr_t address) {
    const IndexRow *row = find_row(index, address);
    if (!row)
        return (TtFrameRule){.kind = TT_FRAME_UNDESCRIBED};
    const uint8_t *entry = (const uint8_t *)(index + (intptr_t)row->entry);
    Program program = {.at = entry + 4, .now.rule.kind = TT_FRAME_OPAQUE};
    Common common = read_common(&program, entry + 4 - read_fixed(&program, 4));
    bool known = run(&program, address);
    program.initial = program.now;
    program.location = index + (intptr_t)row->start;
    open_entry(&program, entry);
    program.at += 4;
    read_encoded(&program, common.encoding);
    if (address - program.location >= read_encoded(&program, common.encoding))
        return (TtFrameRule){.kind = TT_FRAME_UNDESCRIBED};
    if (common.is_signal)
        return (TtFrameRule){.kind = TT_FRAME_SIGNAL};
    int64_t size = common.is_sized ? read_leb128(&program, false) : 0;
    program.at += size;
    if (!known || !run(&program, address))
        return (TtFrameRule){.kind = TT_FRAME_OPAQUE};
    return program.now.ending ? (TtFrameRule){.kind = program.now.ending} : program.now.rule;
}
