#include "collector/protocol/bpf.h"

typedef uint32_t Word __attribute__((may_alias));

typedef struct {
    uint32_t a, x, memory[BPF_MEMWORDS];
} Machine;

static bool load(const Machine *machine, struct sock_filter step, const struct seccomp_data *call,
                 uint32_t *to) {
    if (BPF_MODE(step.code) == BPF_IMM)
        *to = step.k;
    else if (BPF_MODE(step.code) == BPF_LEN)
        *to = sizeof *call;
    else if (BPF_MODE(step.code) == BPF_MEM && step.k < BPF_MEMWORDS)
        *to = machine->memory[step.k];
    else if (BPF_MODE(step.code) == BPF_ABS && step.k < sizeof *call)
        *to = ((const Word *)call)[step.k / sizeof(Word)];
    else
        return false;
    return true;
}

static bool calculate(uint32_t operation, uint32_t *a, uint32_t operand) {
    switch (operation) {
    case BPF_ADD:
        *a += operand;
        return true;
    case BPF_SUB:
        *a -= operand;
        return true;
    case BPF_MUL:
        *a *= operand;
        return true;
    case BPF_DIV:
        *a = operand ? *a / operand : 0;
        return operand != 0;
    case BPF_AND:
        *a &= operand;
        return true;
    case BPF_OR:
        *a |= operand;
        return true;
    case BPF_XOR:
        *a ^= operand;
        return true;
    case BPF_LSH:
        *a <<= operand % 32;
        return true;
    case BPF_RSH:
        *a >>= operand % 32;
        return true;
    case BPF_NEG:
        *a = -*a;
        return true;
    default:
        return false;
    }
}

static uint32_t jump_distance(struct sock_filter step, uint32_t a, uint32_t operand) {
    switch (BPF_OP(step.code)) {
    case BPF_JEQ:
        return a == operand ? step.jt : step.jf;
    case BPF_JGT:
        return a > operand ? step.jt : step.jf;
    case BPF_JGE:
        return a >= operand ? step.jt : step.jf;
    case BPF_JSET:
        return a & operand ? step.jt : step.jf;
    default:
        return step.k;
    }
}

uint32_t tt_bpf_run(const struct sock_filter *code, uint32_t length,
                    const struct seccomp_data *call) {
    Machine machine = {0};
    bool valid = true;
    for (uint64_t at = 0; valid && at < length; at++) {
        struct sock_filter step = code[at];
        uint32_t class = BPF_CLASS(step.code);
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;
        switch (class) {
        case BPF_LD:
        case BPF_LDX:
            valid = load(&machine, step, call, class == BPF_LD ? &machine.a : &machine.x);
            break;
        case BPF_ST:
        case BPF_STX:
            valid = step.k < BPF_MEMWORDS;
            machine.memory[step.k % BPF_MEMWORDS] = class == BPF_ST ? machine.a : machine.x;
            break;
        case BPF_ALU:
            valid = calculate(BPF_OP(step.code), &machine.a, operand);
            break;
        case BPF_JMP:
            at += jump_distance(step, machine.a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step.code) == BPF_A ? machine.a : step.k;
        default:
            if (BPF_MISCOP(step.code) == BPF_TAX)
                machine.x = machine.a;
            else
                machine.a = machine.x;
        }
    }
    return SECCOMP_RET_KILL_THREAD;
}

bool tt_bpf_allows(const struct sock_fprog *filter, const struct seccomp_data *call) {
    uint32_t action = tt_bpf_run(filter->filter, filter->len, call) & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}
