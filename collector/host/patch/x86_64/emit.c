// Writes the trampolines, and the patches that lead to them.
//
//              .quad   function            its entry, or the GOT slot of a library function
//     entry:   call    *slot(%rip)         TtArea.open, enter, count or withdraw
//              jmp     *-16(%rsp)          to `resume`, or to a return stub that calls it
//     resume:  mov     -96(%rsp), %r11
//              the displaced instructions
//              jmp     the rest of the function
//
// After TtArea.open the displaced instructions come at once, and "jmp *exit(%rip)" stands for each
// of the function's returns.
#include "collector/host/patch/survey.h"
#include "collector/host/patch/x86_64/unwind.h"

#include <string.h>

enum { JUMP = 0xE9, SHORT_JUMP = 0xEB, CALL = 0xE8, LOAD_ADDRESS = 0x8D };

// A branch in the area, whose destination may be a copy that is not written yet.
typedef struct {
    guint64 from, target;
    guint32 field;
    gboolean call;
} Link;

typedef struct {
    TtSurvey *survey;
    TtDraft draft;
    GArray *links;
    guint32 exit;    // A jump through TtArea.exit, for a "ret" that has room for no more.
    guint next_site; // In the survey's `return_sites`.
} Emitter;

static guint32 here(const Emitter *emitter) {
    return emitter->draft.area->len;
}

static void put(Emitter *emitter, const char *bytes, gsize size) {
    tt_draft_append(&emitter->draft, bytes, size);
}

// Appends an instruction that ends in a distance to `target`, in the area.
static void put_to_area(Emitter *emitter, const char *opcode, gsize size, guint32 target) {
    put(emitter, opcode, size);
    put(emitter, "\0\0\0\0", 4);
    tt_draft_set_32(&emitter->draft, here(emitter) - 4, target - here(emitter));
}

static void put_to_module(Emitter *emitter, const char *opcode, gsize size, guint64 target) {
    put_to_area(emitter, opcode, size, 0);
    tt_draft_set_distance(&emitter->draft, here(emitter) - 4, here(emitter), target);
}

static void put_branch(Emitter *emitter, const char *opcode, gsize size, Link link) {
    put_to_area(emitter, opcode, size, 0);
    link.field = here(emitter) - 4;
    g_array_append_val(emitter->links, link);
}

static guint32 put_entry(Emitter *emitter, guint64 function, guint32 slot) {
    tt_draft_align(&emitter->draft, 8);
    tt_draft_append_address(&emitter->draft, function);
    guint32 entry = here(emitter);
    put_to_area(emitter, "\xFF\x15", 2, slot);
    if (slot != offsetof(TtArea, open))
        put(emitter, "\xFF\x64\x24\xF0\x4C\x8B\x5C\x24\xA0", 9);
    return entry;
}

static guint32 stub_slot(gboolean sensitive) {
    return sensitive ? offsetof(TtArea, count) : offsetof(TtArea, enter);
}

static void put_exit(Emitter *emitter) {
    put_to_area(emitter, "\xFF\x25", 2, offsetof(TtArea, exit));
}

// The import that an instruction goes through, if it has a trampoline.
static const TtImport *wrapped_import(const Emitter *emitter, const TtInstruction *instruction) {
    const TtImport *import = instruction->traits & TT_INSTRUCTION_RELATIVE
                                 ? tt_survey_import(emitter->survey, instruction->target)
                                 : NULL;
    return import && import->trampoline ? import : NULL;
}

static void put_copy(Emitter *emitter, const TtInstruction *instruction) {
    guint32 start = here(emitter);
    put(emitter, (const char *)instruction->bytes, instruction->end - instruction->address);
    if (instruction->traits & TT_INSTRUCTION_RELATIVE)
        tt_draft_set_distance(&emitter->draft, start + instruction->field, here(emitter),
                              instruction->target);
}

// Appends a jump to wherever a call or a jump leads.
static void put_transfer(Emitter *emitter, const TtInstruction *instruction) {
    const TtImport *import = wrapped_import(emitter, instruction);
    guint32 start = here(emitter);
    if (tt_is_direct(instruction)) {
        put_branch(emitter, "\xE9", 1,
                   (Link){instruction->address, instruction->target, 0,
                          instruction->flow == TT_FLOW_CALL});
    } else if (import) {
        put_to_area(emitter, "\xE9", 1, import->trampoline);
    } else {
        put_copy(emitter, instruction);
        guint8 *modrm = &emitter->draft.area->data[start + instruction->modrm_at];
        if (instruction->flow == TT_FLOW_CALL)
            *modrm = (*modrm & 0xC7) | 4 << 3;
    }
}

// The callee must find the original return address. A real call comes first all the same: without
// it the processor would mispredict not just this return, but every later one up the stack.
static void put_call(Emitter *emitter, const TtInstruction *instruction) {
    TtDraft *draft = &emitter->draft;
    put_to_area(emitter, "\xE8", 1, here(emitter) + 5 + 8);
    guint32 word = here(emitter);
    tt_draft_append_address(draft, instruction->end);
    tt_draft_note_origin(draft, instruction->address, TRUE);
    put(emitter, "\x48\x8D\x64\x24\x08", 5); // lea 8(%rsp), %rsp
    tt_draft_note_origin(draft, instruction->address, FALSE);
    put_to_area(emitter, "\xFF\x35", 2, word); // push word(%rip)
    tt_draft_note_origin(draft, instruction->address, TRUE);
    put_transfer(emitter, instruction);
}

static gboolean is_site(const TtSurvey *survey, guint64 address) {
    const guint64 *sites = (const guint64 *)survey->sites->data;
    guint at = tt_rows_below(sites, survey->sites->len, sizeof *sites, address);
    return at < survey->sites->len && sites[at] == address;
}

// Returns whether the code after it is reached.
static gboolean put_instruction(Emitter *emitter, const TtPiece *piece,
                                const TtInstruction *instruction) {
    TtPlanMove move = {instruction->address, here(emitter)};
    g_array_append_val(emitter->draft.moves, move);
    if (instruction->flow == TT_FLOW_NOP ||
        tt_marks(emitter->survey, instruction->address) & TT_MARK_COUNTER)
        return TRUE;
    tt_draft_note_origin(&emitter->draft, instruction->address, FALSE);
    if (instruction->flow == TT_FLOW_CALL) {
        put_call(emitter, instruction);
    } else if (instruction->flow == TT_FLOW_RETURN && piece->traits & TT_PIECE_RETURNS_PATCHED) {
        put_exit(emitter);
    } else if (instruction->flow == TT_FLOW_JUMP) {
        put_transfer(emitter, instruction);
    } else if (instruction->flow == TT_FLOW_BRANCH) {
        const char opcode[] = {0x0F, (char)(0x80 | (instruction->opcode & 0xF))};
        put_branch(emitter, opcode, 2, (Link){instruction->address, instruction->target, 0, FALSE});
    } else if (instruction->traits & TT_INSTRUCTION_LOAD &&
               is_site(emitter->survey, instruction->address)) {
        const guint8 opcode[] = {instruction->bytes[0], LOAD_ADDRESS, instruction->bytes[2]};
        put_to_area(emitter, (const char *)opcode, 3,
                    wrapped_import(emitter, instruction)->trampoline);
    } else {
        put_copy(emitter, instruction);
    }
    return instruction->flow != TT_FLOW_CALL && !tt_ends_flow(instruction);
}

static guint32 function_slot(const TtSurvey *survey, const TtPiece *piece) {
    if (piece->traits & TT_PIECE_CLONES)
        return offsetof(TtArea, withdraw);
    if (piece->traits & TT_PIECE_RETURNS_PATCHED)
        return offsetof(TtArea, open);
    return stub_slot((tt_marks(survey, piece->address) & TT_MARK_SENSITIVE) != 0);
}

static void put_function(Emitter *emitter, TtPiece *piece) {
    guint64 at = piece->way == TT_WAY_JUMP ? piece->site : piece->address;
    tt_draft_note_origin(&emitter->draft, at, FALSE);
    piece->trampoline = put_entry(emitter, piece->address, function_slot(emitter->survey, piece));
    gboolean flows = TRUE;
    TtInstruction instruction;
    for (; at < piece->moved_end; at = instruction.end) {
        tt_survey_decode(emitter->survey, at, &instruction);
        flows = put_instruction(emitter, piece, &instruction);
    }
    if (flows) {
        tt_draft_note_origin(&emitter->draft, at, FALSE);
        if (at == piece->end) // It runs on into the next function.
            put_branch(emitter, "\xE9", 1, (Link){at - 1, at, 0, FALSE});
        else
            put_to_module(emitter, "\xE9", 1, at);
    }
}

// Where in the area a branch has to go instead of its target; 0 if the target is still right.
static guint32 destination(const Emitter *emitter, Link link) {
    const TtSurvey *survey = emitter->survey;
    guint marks = tt_marks(survey, link.target);
    const TtPiece *piece =
        marks & (TT_MARK_MOVED | TT_MARK_ENTRY) ? tt_survey_piece_at(survey, link.target) : NULL;
    if (!piece || piece->way == TT_WAY_NONE)
        return 0;
    if (link.call || !tt_survey_is_loop(survey, piece, link.from, link.target))
        return link.target == piece->address ? piece->trampoline : 0;
    if (!(marks & TT_MARK_MOVED))
        return 0;
    const GArray *moves = emitter->draft.moves;
    guint row = tt_rows_below(moves->data, moves->len, sizeof(TtPlanMove), link.target);
    return g_array_index(moves, TtPlanMove, row).copy;
}

static void resolve_links(Emitter *emitter) {
    for (guint i = 0; i < emitter->links->len; i++) {
        Link link = g_array_index(emitter->links, Link, i);
        guint32 copy = destination(emitter, link);
        if (copy)
            tt_draft_set_32(&emitter->draft, link.field, copy - (link.field + 4));
        else
            tt_draft_set_distance(&emitter->draft, link.field, link.field + 4, link.target);
    }
}

// Makes a patch end in the distance to `target`, in the area.
static void aim(TtPlanPatch *patch, guint32 target) {
    guint32 distance = target - (patch->address + patch->size);
    patch->distance_at = patch->size - 4;
    memcpy(patch->after + patch->distance_at, &distance, sizeof distance);
}

static TtPlanPatch *patch_jump(Emitter *emitter, guint64 address, guint32 target) {
    TtPlanPatch *patch = tt_draft_add_patch(&emitter->draft, address, TT_JUMP_BYTES);
    patch->after[0] = JUMP;
    aim(patch, target);
    return patch;
}

// A bare "ret" gets a copy too, for the branches to it from other copies.
static void put_returns(Emitter *emitter, const TtPiece *piece) {
    const GArray *sites = emitter->survey->return_sites;
    for (; emitter->next_site < sites->len; emitter->next_site++) {
        const TtReturnSite *site = &g_array_index(sites, TtReturnSite, emitter->next_site);
        if (site->address >= piece->end)
            break;
        guint32 copy = here(emitter);
        TtInstruction instruction = {0};
        for (guint64 at = site->address; at < site->end; at = instruction.end) {
            tt_survey_decode(emitter->survey, at, &instruction);
            put_instruction(emitter, piece, &instruction);
        }
        patch_jump(emitter, site->address,
                   instruction.address == site->address ? emitter->exit : copy);
    }
}

static void patch_entry(Emitter *emitter, const TtPiece *piece) {
    if (piece->hop) {
        TtPlanPatch *patch = tt_draft_add_patch(&emitter->draft, piece->site, TT_SHORT_JUMP_BYTES);
        patch->after[0] = SHORT_JUMP;
        patch->after[1] = piece->hop - (piece->site + TT_SHORT_JUMP_BYTES);
    }
    TtPlanPatch *jump =
        patch_jump(emitter, piece->hop ? piece->hop : piece->site, piece->trampoline);
    jump->is_jump = piece->hop != 0;
}

static void patch_detour(Emitter *emitter, const TtDetour *detour) {
    TtInstruction branch;
    tt_survey_decode(emitter->survey, detour->address, &branch);
    guint32 target =
        destination(emitter, (Link){branch.address, branch.target, 0, branch.flow == TT_FLOW_CALL});
    // Prefixes stay as they are.
    guint64 opcode = branch.address + branch.field - 1;
    TtPlanPatch *patch = tt_draft_add_patch(&emitter->draft, opcode, 1 + branch.field_size);
    if (detour->hop) {
        patch->after[1] = detour->hop - branch.end;
        patch_jump(emitter, detour->hop, target)->is_jump = TRUE;
    } else {
        aim(patch, target);
    }
}

static void patch_site(Emitter *emitter, guint64 address, gboolean without_counters) {
    TtInstruction site;
    tt_survey_decode(emitter->survey, address, &site);
    guint size = site.end - address;
    const TtImport *import = wrapped_import(emitter, &site);
    if (import && site.flow == TT_FLOW_JUMP) {
        patch_jump(emitter, address, import->trampoline);
    } else if (import && site.traits & TT_INSTRUCTION_LOAD) {
        TtPlanPatch *patch = tt_draft_add_patch(&emitter->draft, address, size);
        patch->after[1] = LOAD_ADDRESS;
        aim(patch, import->trampoline);
    } else if (import) {
        // A harmless prefix keeps the length, and with it the return address.
        TtPlanPatch *patch = tt_draft_add_patch(&emitter->draft, address, size);
        patch->after[0] = 0x67;
        patch->after[1] = CALL;
        aim(patch, import->trampoline);
    } else if (without_counters && size <= 6) {
        static const guint8 nop[] = {0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00};
        memcpy(tt_draft_add_patch(&emitter->draft, address, size)->after, nop + 6 - size, size);
    }
}

static void put_imports(Emitter *emitter) {
    const TtSurvey *survey = emitter->survey;
    for (guint i = 0; i < survey->sites->len; i++) {
        TtInstruction site;
        tt_survey_decode(survey, g_array_index(survey->sites, guint64, i), &site);
        TtImport *import = tt_is_direct(&site) ? NULL : tt_survey_import(survey, site.target);
        if (!import || !import->wanted || import->trampoline)
            continue;
        import->trampoline = put_entry(emitter, import->slot, stub_slot(import->sensitive));
        put_to_module(emitter, "\xFF\x25", 2, import->slot);
    }
}

static gboolean can_patch(const TtSurvey *survey, guint64 address) {
    return !(tt_marks(survey, address) & TT_MARK_MOVED) &&
           !tt_survey_any(survey, address, address + TT_JUMP_BYTES, TT_MARK_DATA);
}

TtPlan *tt_survey_emit(TtSurvey *survey, gboolean without_counters) {
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(Link));
    Emitter emitter = {.survey = survey, .links = links};
    tt_draft_init(&emitter.draft, survey->elf);
    emitter.exit = here(&emitter);
    put_exit(&emitter);
    put_imports(&emitter);
    guint32 functions = here(&emitter);
    for (guint i = 0; i < survey->pieces->len; i++)
        if (tt_piece(survey, i)->way != TT_WAY_NONE) {
            put_function(&emitter, tt_piece(survey, i));
            put_returns(&emitter, tt_piece(survey, i));
        }
    resolve_links(&emitter);
    tt_draft_append_unwind_table(&emitter.draft, functions);

    for (guint i = 0; i < survey->sites->len; i++)
        if (can_patch(survey, g_array_index(survey->sites, guint64, i)))
            patch_site(&emitter, g_array_index(survey->sites, guint64, i), without_counters);
    for (guint i = 0; i < survey->pieces->len; i++)
        if (tt_piece(survey, i)->way == TT_WAY_JUMP)
            patch_entry(&emitter, tt_piece(survey, i));
    for (guint i = 0; i < survey->detours->len; i++)
        if (!(tt_marks(survey, g_array_index(survey->detours, TtDetour, i).address) &
              TT_MARK_MOVED))
            patch_detour(&emitter, &g_array_index(survey->detours, TtDetour, i));
    return tt_draft_finish(&emitter.draft);
}
