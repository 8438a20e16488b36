#include "collector/host/unwind/unwind.h"

#include <dwarf.h>
#include <string.h>

// A rule is a run of DWARF operations, with four of its own among them.
enum {
    SET_CFA = 0x100, // Pops the canonical frame address.
    SET_REGISTER,    // Pops the caller's value of register `a`.
    RETURN,    // Ends the rule: register `a` is the caller's pc, and `b` marks a signal frame.
    OUTERMOST, // Ends the rule: there is no caller.
};

typedef struct {
    guint64 code, a, b;
} Operation;

enum { MAX_DEPTH = 16 };

// What lay this near below the stack pointer has been overwritten since the stack was copied.
enum { RED_ZONE = 128 };

typedef struct {
    guint64 values[MAX_DEPTH];
    guint depth;
    gboolean failed;
} Machine;

static void emit(GArray *rule, guint64 code, guint64 a, guint64 b) {
    g_array_append_vals(rule, &(Operation){code, a, b}, 1);
}

// Compiles a location, whose result is read from memory unless it names a register or a value.
static void emit_register(GArray *rule, const Dwarf_Op *steps, gsize count, guint number) {
    if (steps[0].atom == DW_OP_regx) {
        emit(rule, DW_OP_bregx, steps[0].number, 0);
    } else {
        gboolean is_value = steps[count - 1].atom == DW_OP_stack_value;
        for (gsize i = 0; i < count - is_value; i++)
            emit(rule, steps[i].atom, steps[i].number, steps[i].number2);
        if (!is_value)
            emit(rule, DW_OP_deref, 0, 0);
    }
    emit(rule, SET_REGISTER, number, 0);
}

GBytes *tt_unwind_rule(Dwarf_Frame *frame, const TtArchitecture *architecture) {
    Dwarf_Op *steps, room[3];
    size_t count;
    bool signal_frame;
    int link = dwarf_frame_info(frame, NULL, NULL, &signal_frame);
    if (link < 0 || link >= architecture->count || dwarf_frame_cfa(frame, &steps, &count) != 0)
        return NULL;
    g_autoptr(GArray) rule = g_array_new(FALSE, FALSE, sizeof(Operation));
    for (gsize i = 0; i < count; i++)
        emit(rule, steps[i].atom, steps[i].number, steps[i].number2);
    emit(rule, SET_CFA, 0, 0);
    gboolean outermost = FALSE;
    for (int number = 0; number < architecture->count; number++) {
        if (dwarf_frame_register(frame, number, room, &steps, &count) != 0)
            return NULL;
        if (count > 0)
            emit_register(rule, steps, count, number);
        else if (number == link && steps == room)
            outermost = TRUE;
    }
    emit(rule, outermost ? OUTERMOST : RETURN, link, signal_frame);
    return g_bytes_new(rule->data, rule->len * sizeof(Operation));
}

GBytes *tt_unwind_rule_for_size(guint32 size, const TtArchitecture *architecture) {
    guint64 stack = architecture->stack_pointer, link = architecture->count - 1;
    const Operation rule[] = {
        {DW_OP_bregx, stack, (guint64)size + architecture->word},
        {SET_CFA, 0, 0},
        {DW_OP_bregx, stack, size},
        {DW_OP_deref, 0, 0},
        {SET_REGISTER, link, 0},
        {RETURN, link, FALSE},
    };
    return architecture->pushes_return ? g_bytes_new(rule, sizeof rule) : NULL;
}

void tt_unwinder_init(TtUnwinder *unwinder, const TtThreadState *state) {
    *unwinder = (TtUnwinder){state, state->pc, .unknown = state->unknown};
    memcpy(unwinder->registers, state->registers, sizeof state->registers);
}

gboolean tt_unwinder_read(const TtUnwinder *unwinder, guint64 address, guint64 *value) {
    const TtThreadState *state = unwinder->state;
    guint64 start = tt_thread_state_sp(state), offset = address - start, word = 0;
    gsize size = state->architecture->word;
    if (offset < state->stack_size && state->stack_size - offset >= size)
        memcpy(&word, state->stack + offset, size);
    else if (start - address - 1 < RED_ZONE || !unwinder->read_beyond ||
             !unwinder->read_beyond(unwinder->data, address, &word, size))
        return FALSE;
    *value = word;
    return TRUE;
}

static void push(Machine *machine, guint64 value) {
    if (machine->depth < MAX_DEPTH)
        machine->values[machine->depth++] = value;
    else
        machine->failed = TRUE;
}

static guint64 pop(Machine *machine) {
    if (machine->depth > 0)
        return machine->values[--machine->depth];
    machine->failed = TRUE;
    return 0;
}

static void push_register(Machine *machine, const TtUnwinder *unwinder, guint64 number,
                          guint64 offset) {
    if (number < unwinder->state->architecture->count && !(unwinder->unknown >> number & 1))
        push(machine, unwinder->registers[number] + offset);
    else
        machine->failed = TRUE;
}

// These are the operations that compilers, linkers and hand-written assembly put in unwind tables.
static void combine(Machine *machine, guint64 code) {
    guint64 right = pop(machine), left = pop(machine);
    switch (code) {
    case DW_OP_plus:
        push(machine, left + right);
        break;
    case DW_OP_minus:
        push(machine, left - right);
        break;
    case DW_OP_mul:
        push(machine, left * right);
        break;
    case DW_OP_and:
        push(machine, left & right);
        break;
    case DW_OP_shl:
        push(machine, right < 64 ? left << right : 0);
        break;
    case DW_OP_ge:
        push(machine, (gint64)left >= (gint64)right);
        break;
    default:
        machine->failed = TRUE;
    }
}

static void execute(Machine *machine, const TtUnwinder *unwinder, const Operation *step,
                    guint64 cfa) {
    guint64 code = step->code, value = 0;
    if (code == DW_OP_call_frame_cfa) {
        push(machine, cfa);
    } else if (code == DW_OP_plus_uconst) {
        push(machine, pop(machine) + step->a);
    } else if (code == DW_OP_deref) {
        machine->failed |= !tt_unwinder_read(unwinder, pop(machine), &value);
        push(machine, value);
    } else if (code == DW_OP_bregx) {
        push_register(machine, unwinder, step->a, step->b);
    } else if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
        push_register(machine, unwinder, code - DW_OP_breg0, step->a);
    } else if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
        push(machine, code - DW_OP_lit0);
    } else if (code >= DW_OP_const1u && code <= DW_OP_consts) {
        push(machine, step->a);
    } else if (code == DW_OP_drop) {
        pop(machine);
    } else {
        combine(machine, code);
    }
}

// A register whose saved value is out of reach keeps its own. That is right in an epilogue, where
// the rule still names the slot below the stack pointer from which it was just restored.
static TtUnwindResult apply_rule(TtUnwinder *unwinder, const Operation *step) {
    guint64 caller[TT_MAX_REGISTERS], cfa = 0, unknown = 0, found = 0;
    memcpy(caller, unwinder->registers, sizeof caller);
    Machine machine = {0};
    for (; step->code < RETURN; step++) {
        if (step->code < SET_CFA) {
            execute(&machine, unwinder, step, cfa);
            continue;
        }
        guint64 value = pop(&machine);
        if (step->code == SET_CFA && machine.failed)
            return TT_UNWIND_FAILED;
        if (step->code == SET_CFA)
            caller[unwinder->state->architecture->stack_pointer] = cfa = value;
        else if (machine.failed)
            unknown |= 1ULL << step->a;
        else
            caller[step->a] = value;
        if (step->code == SET_REGISTER && !machine.failed)
            found |= 1ULL << step->a;
        machine.depth = 0;
        machine.failed = FALSE;
    }
    if (step->code == OUTERMOST)
        return TT_UNWIND_OUTERMOST;
    if ((unknown | (unwinder->unknown & ~found)) >> step->a & 1)
        return TT_UNWIND_FAILED;
    unwinder->unknown &= ~found;
    memcpy(unwinder->registers, caller, sizeof caller);
    unwinder->pc = caller[step->a];
    return step->b ? TT_UNWIND_INTERRUPTED : TT_UNWIND_CALLER;
}

// The frame pointer points at the caller's own, with the return address just above it.
static TtUnwindResult follow_frame_pointer(TtUnwinder *unwinder) {
    const TtArchitecture *architecture = unwinder->state->architecture;
    guint64 *frame = &unwinder->registers[architecture->frame_pointer], record = *frame;
    if (unwinder->unknown >> architecture->frame_pointer & 1 ||
        !tt_unwinder_read(unwinder, record + architecture->word, &unwinder->pc) ||
        !tt_unwinder_read(unwinder, record, frame))
        return TT_UNWIND_FAILED;
    unwinder->registers[architecture->stack_pointer] = record + 2ULL * architecture->word;
    return TT_UNWIND_CALLER;
}

TtUnwindResult tt_unwinder_step(TtUnwinder *unwinder, GBytes *rule) {
    const TtArchitecture *architecture = unwinder->state->architecture;
    guint64 pc = unwinder->pc, stack = unwinder->registers[architecture->stack_pointer];
    TtUnwindResult result =
        rule ? apply_rule(unwinder, g_bytes_get_data(rule, NULL)) : follow_frame_pointer(unwinder);
    if (result != TT_UNWIND_CALLER && result != TT_UNWIND_INTERRUPTED)
        return result;
    unwinder->pc &= architecture->address_mask;
    if (unwinder->pc == 0)
        return rule ? TT_UNWIND_OUTERMOST : TT_UNWIND_FAILED;
    guint64 above = unwinder->registers[architecture->stack_pointer];
    gboolean stuck = above < stack || (above == stack && unwinder->pc == pc);
    return stuck && result == TT_UNWIND_CALLER ? TT_UNWIND_FAILED : result;
}

gboolean tt_unwinder_lacks_frame(const TtUnwinder *unwinder, GBytes *rule) {
    const Operation *first = g_bytes_get_data(rule, NULL);
    guint64 base = first->code == DW_OP_bregx ? first->a : first->code - DW_OP_breg0;
    return base < TT_MAX_REGISTERS && unwinder->unknown >> base & 1;
}

// A frame pointer points just below the return address. With it, the rule restores the rest.
TtUnwindResult tt_unwinder_return_through(TtUnwinder *unwinder, GBytes *rule, guint64 slot) {
    const TtArchitecture *architecture = unwinder->state->architecture;
    guint64 pc;
    if (!tt_unwinder_read(unwinder, slot, &pc))
        return TT_UNWIND_FAILED;
    TtUnwinder framed = *unwinder;
    framed.registers[architecture->frame_pointer] = slot - architecture->word;
    framed.unknown &= ~(1U << architecture->frame_pointer);
    if (rule && tt_unwinder_step(&framed, rule) == TT_UNWIND_CALLER && framed.pc == pc) {
        *unwinder = framed;
        return TT_UNWIND_CALLER;
    }
    unwinder->pc = pc;
    unwinder->registers[architecture->stack_pointer] = slot + architecture->word;
    unwinder->unknown = ~(1U << architecture->stack_pointer);
    return TT_UNWIND_CALLER;
}
