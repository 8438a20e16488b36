#include "collector/host/unwind/registers.h"

#include <string.h>

#if defined(__x86_64__)
void tt_registers_load(TtThreadState *state, const guint64 *values, gboolean is_32_bit) {
    enum { AX, BX, CX, DX, SI, DI, BP, SP, IP, R8, R9, R10, R11, R12, R13, R14, R15 };
    static const TtArchitecture amd64 = {8, 17, 7, 6, G_MAXUINT64, TRUE},
                                ia32 = {4, 9, 4, 5, G_MAXUINT32, TRUE};
    static const guint8 amd64_order[] = {AX, DX,  CX,  BX,  SI,  DI,  BP,  SP, R8,
                                         R9, R10, R11, R12, R13, R14, R15, IP};
    static const guint8 ia32_order[] = {AX, CX, DX, BX, SP, BP, SI, DI, IP};
    state->architecture = is_32_bit ? &ia32 : &amd64;
    for (guint i = 0; i < state->architecture->count; i++)
        state->registers[i] =
            values[is_32_bit ? ia32_order[i] : amd64_order[i]] & state->architecture->address_mask;
    state->pc = values[IP];
}
#elif defined(__aarch64__)
void tt_registers_load(TtThreadState *state, const guint64 *values, gboolean is_32_bit) {
    // The high bits of a return address may hold its signature.
    static const TtArchitecture aarch64 = {8, 32, 31, 29, (1ULL << 48) - 1, FALSE};
    state->architecture = is_32_bit ? NULL : &aarch64;
    memcpy(state->registers, values, aarch64.count * sizeof *values);
    state->pc = values[32];
}
#else
void tt_registers_load(TtThreadState *state, const guint64 *values, gboolean is_32_bit) {}
#endif

void tt_registers_load_place(TtThreadState *state, guint64 pc, guint64 sp, gboolean is_32_bit) {
    const guint64 zeros[TT_MAX_REGISTERS + 1] = {0};
    tt_registers_load(state, zeros, is_32_bit);
    state->pc = pc;
    if (!state->architecture)
        return;
    state->registers[state->architecture->stack_pointer] = sp;
    state->unknown = ~(1U << state->architecture->stack_pointer);
}

void tt_registers_add_arguments(TtThreadState *state, const guint64 *arguments) {
#if defined(__x86_64__)
    static const guint8 numbers[] = {5, 4, 1, 10, 8, 9}; // rdi, rsi, rdx, r10, r8 and r9.
#else
    static const guint8 numbers[] = {0, 1, 2, 3, 4, 5};
#endif
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
        state->registers[numbers[i]] = arguments[i];
        state->unknown &= ~(1U << numbers[i]);
    }
}
