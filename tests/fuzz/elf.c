// Fuzzes the reading of a program or a library: symbols, lines, unwind and exception tables, Go's
// table, unwinding by its rules, and the planning of patches for its code.
#include "collector/host/patch/planner.h"
#include "collector/host/unwind/registers.h"
#include "collector/host/unwind/unwind.h"
#include "data/symbols/elf-contents.h"
#include "data/symbols/go-table.h"
#include "tests/fuzz/exercise.h"

enum { MOST_FUNCTIONS = 8 };

// Every register and every word of the stack points into the stack.
static void unwind(TtElf *elf, guint64 address) {
    guint64 stack[TT_MAX_REGISTERS + 1];
    for (gsize i = 0; i < G_N_ELEMENTS(stack); i++)
        stack[i] = i * sizeof *stack;
    TtThreadState state = {.stack = (guint8 *)stack, .stack_size = sizeof stack};
    tt_registers_load(&state, stack, tt_elf_info(elf)->bits == 32);
    g_autofree Dwarf_Frame *frame = tt_elf_unwind_frame(elf, address);
    g_autoptr(GBytes) rule = frame ? tt_unwind_rule(frame, state.architecture) : NULL;
    TtUnwinder unwinder;
    tt_unwinder_init(&unwinder, &state);
    tt_unwinder_step(&unwinder, rule);
}

static void look_up(TtElf *elf, TtBuilder *builder, guint64 address) {
    const char *file;
    guint32 number;
    tt_elf_add_function(elf, builder, address);
    tt_elf_line_at(elf, address, &file, &number);
    tt_elf_inlined_depth(elf, address);
    tt_elf_inlined_from(elf, address, &file, &number);
    tt_elf_import_at(elf, address);
    tt_elf_go_frame_size(elf, address, &number);
    tt_elf_frame_rule(elf, address, &(TtElfFrameRule){0});
    unwind(elf, address);
}

static void check_fields(const TtPlan *plan, const guint32 *fields, guint count, gsize size) {
    for (guint i = 0; i < count; i++)
        g_assert_cmpuint(fields[i] + size, <=, plan->area.count);
}

// The runtime relies on all of this, and a program would crash of any breach.
static void check_plan(const TtPlan *plan) {
    const TtPlanPatch *patches = TT_PLAN_ROWS(plan, patches, TtPlanPatch);
    guint64 end = plan->start;
    for (const TtPlanPatch *patch = patches; patch < patches + plan->patches.count; patch++) {
        g_assert_cmphex(patch->address, >=, end);
        g_assert_cmpuint(patch->size, <=, TT_PATCH_BYTES);
        end = patch->address + patch->size;
        guint32 distance;
        if (!patch->distance_at)
            continue;
        g_assert_cmpuint(patch->distance_at + sizeof distance, ==, patch->size);
        memcpy(&distance, patch->after + patch->distance_at, sizeof distance);
        guint32 target = (guint32)end + distance;
        g_assert_true(target >= sizeof(TtArea) && target < plan->area.count);
    }
    g_assert_cmphex(end, <=, plan->end);
    const TtPlanMove *moves = TT_PLAN_ROWS(plan, moves, TtPlanMove);
    for (guint i = 0; i < plan->moves.count; i++) {
        g_assert_true(i == 0 || moves[i - 1].address < moves[i].address);
        g_assert_cmpuint(moves[i].copy, <, plan->area.count);
    }
    check_fields(plan, TT_PLAN_ROWS(plan, distances, guint32), plan->distances.count, 4);
    check_fields(plan, TT_PLAN_ROWS(plan, addresses, guint32), plan->addresses.count, 8);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(TtElf) elf = tt_elf_new_from_memory(data, size, "/nonexistent/input", NULL);
    if (!elf)
        return 0;
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    guint count;
    const TtElfFunction *functions = tt_elf_functions(elf, &count);
    for (guint i = 0; i < MIN(count, MOST_FUNCTIONS); i++)
        look_up(elf, builder, functions[i].address + functions[i].size / 2);
    look_up(elf, builder, tt_elf_info(elf)->entry);
    g_autoptr(TtSession) session = tt_builder_finish(builder);
    exercise(session, UINT8_MAX);

    TtRecordOptions options = {0};
    g_autoptr(TtPlanner) planner =
        tt_planner_new(&options, tt_elf_info(elf)->is_static, NULL, NULL);
    g_autoptr(GPtrArray) loaded = g_ptr_array_new();
    g_ptr_array_add(loaded, elf);
    const TtPlan *plan = tt_planner_plan(planner, elf, loaded)->plan;
    if (plan)
        check_plan(plan);
    return 0;
}
