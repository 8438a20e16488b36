#include "collector/runtime/heap/unwinder.h"

#include "collector/runtime/base/modules.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/patch/return-stubs.h"

#include <errno.h>
#include <ucontext.h>

// A frame pointer that leads further than this is taken for some other value.
enum { LARGEST_UNDESCRIBED_FRAME = 1 << 20 };

static const TtFrameRule at_entry = {.offset = sizeof(uintptr_t), .kind = TT_FRAME_FROM_SP};

static TtFrameRule find_rule(TtUnwinder *unwinder, uintptr_t address, TtPlace place) {
    const TtLoadedModule *module = tt_modules_at(address);
    if (!module)
        return (TtFrameRule){.kind = TT_FRAME_UNDESCRIBED};
    TtKey key = {TT_KEY_ANSWER, place, 0};
    TtFrameRule rule = {.word = unwinder ? tt_hash_table_get(unwinder->rules, key) : 0};
    if (rule.word)
        return rule;
    rule = tt_frame_rule_find(module->unwind_index, address);
    if (unwinder)
        tt_hash_table_put(&unwinder->rules, key, rule.word);
    return rule;
}

// Only a signal stops a thread in an area, in the copy of some instruction.
static void describe_copy(TtUnwinder *unwinder, const TtArea *area, uintptr_t offset,
                          TtCodeSite *site) {
    const TtOrigin *origin = TT_PLAN_ROWS(area, origins, TtOrigin);
    for (uint32_t count = area->origins.count; count > 1; count -= count / 2)
        origin += origin[count / 2].copy <= offset ? count / 2 : 0;
    uintptr_t address = area->module + origin->original / 2;
    bool is_library_call = offset < area->functions;
    site->place = is_library_call ? 0 : tt_modules_place(address);
    site->rule = is_library_call ? at_entry : find_rule(unwinder, address, site->place);
    if (origin->original % 2 && site->rule.kind == TT_FRAME_FROM_SP)
        site->rule.offset += sizeof(uintptr_t);
}

void tt_unwinder_describe(TtUnwinder *unwinder, const TtCursor *cursor, TtCodeSite *site) {
    uintptr_t pc = cursor->pc;
    bool is_return = !tt_cursor_is_interrupted(cursor);
    const TtArea *area = is_return ? NULL : tt_patch_area_at(pc);
    __builtin_memset(site->steps, 0, sizeof site->steps);
    if (area) {
        describe_copy(unwinder, area, pc - (uintptr_t)area, site);
        return;
    }
    // Before its call and after its push, a stub stands where the function's entry did.
    uintptr_t in_stub = (pc - (uintptr_t)tt_return_stubs) % TT_STUB_SIZE;
    if (tt_is_return_stub(pc) && (in_stub == 0 || in_stub > TT_STUB_RETURN)) {
        site->place = 0;
        site->rule = at_entry;
        return;
    }
    for (; tt_is_return_stub(pc); is_return = true)
        pc = tt_original_return(pc);
    site->place = tt_modules_place(pc - is_return);
    site->rule = find_rule(unwinder, pc - is_return, site->place);
    if (site->rule.kind == TT_FRAME_SIGNAL && !tt_is_signal_return(pc))
        site->rule.kind = TT_FRAME_OPAQUE;
}

void tt_unwinder_forget_addresses(TtUnwinder *unwinder) {
    for (TtCodeSite *site = unwinder->sites; site < unwinder->sites + TT_UNWINDER_SITES; site++)
        if (site->key)
            site->key = 0;
}

// The kernel reads the new mask before it finds that -1 is no way to change it. Where a seccomp
// filter forbids asking, a word that the compiler's own rule points to is trusted.
static bool is_readable(TtUnwinder *unwinder, const uintptr_t *word, bool trusted) {
    uintptr_t page = (uintptr_t)word / TT_PAGE_SIZE, unkept = 0;
    uintptr_t *known = unwinder ? &unwinder->readable[page % TT_UNWINDER_PAGES] : &unkept;
    if ((uintptr_t)word % sizeof *word || !page)
        return false;
    if (*known == page)
        return true;
    long result = TT_SYSCALL(SYS_rt_sigprocmask, -1, word, NULL, sizeof(uint64_t));
    if (result == -EINVAL)
        *known = page;
    return result == -EINVAL || (result == -ENOSYS && trusted);
}

static bool step_out_of_signal(TtUnwinder *unwinder, TtCursor *cursor) {
    const uintptr_t *saved = (const uintptr_t *)((const ucontext_t *)cursor->sp)->uc_mcontext.gregs;
    _Static_assert(REG_RSP + 1 == REG_RIP, "tt_cursor_is_interrupted() relies on it");
    if (!is_readable(unwinder, saved + REG_RBP, true) ||
        !is_readable(unwinder, saved + REG_RIP, true))
        return false;
    *cursor = (TtCursor){saved[REG_RIP],  saved[REG_RSP],  saved[REG_RBP],
                         saved + REG_RIP, saved + REG_RSP, saved + REG_RBP};
    return true;
}

bool tt_unwinder_step_slowly(TtUnwinder *unwinder, TtCursor *cursor, TtFrameRule rule) {
    bool trusted = rule.kind != TT_FRAME_UNDESCRIBED;
    if (rule.kind == TT_FRAME_SIGNAL)
        return step_out_of_signal(unwinder, cursor);
    if (rule.kind >= TT_FRAME_OUTERMOST ||
        (!trusted && cursor->bp - cursor->sp > LARGEST_UNDESCRIBED_FRAME))
        return false;
    if (!trusted)
        rule = (TtFrameRule){{16, -16, TT_FRAME_FROM_BP, TT_BP_AT_FRAME}};
    TtCursor caller = {.bp = rule.bp == TT_BP_LOST ? 0 : cursor->bp};
    caller.sp = (rule.kind == TT_FRAME_FROM_SP ? cursor->sp : cursor->bp) + rule.offset;
    if (rule.kind == TT_FRAME_REALIGNED) {
        caller.sp_at = (const uintptr_t *)caller.sp;
        if (!is_readable(unwinder, caller.sp_at, true))
            return false;
        caller.sp = *caller.sp_at;
    }
    caller.pc_at = (const uintptr_t *)caller.sp - 1;
    if (rule.bp == TT_BP_AT_FRAME || rule.bp == TT_BP_AT_BP)
        caller.bp_at =
            (const uintptr_t *)((rule.bp == TT_BP_AT_BP ? cursor->bp : caller.sp) + rule.bp_offset);
    if (caller.sp <= cursor->sp || !is_readable(unwinder, caller.pc_at, trusted) ||
        (caller.bp_at && !is_readable(unwinder, caller.bp_at, trusted)))
        return false;
    caller.pc = *caller.pc_at;
    caller.bp = caller.bp_at ? *caller.bp_at : caller.bp;
    *cursor = caller;
    return caller.pc != 0;
}
