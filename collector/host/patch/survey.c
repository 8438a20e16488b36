#include "collector/host/patch/survey.h"

#define MOST_CODE (1U << 30)
// Each has room from the start, so that even an empty one has rows to point into.
#define NEW_TABLE(type) g_array_sized_new(FALSE, FALSE, sizeof(type), 1)

// A piece ends where the next begins, so that no byte is decoded twice.
static void list_pieces(TtSurvey *survey) {
    guint count;
    const TtElfFunction *functions = tt_elf_functions(survey->elf, &count);
    for (guint i = 0; i < count; i++) {
        const TtElfSection *section = tt_elf_section_at(survey->elf, functions[i].address);
        if (!section || !section->executable || functions[i].flags & TT_ELF_PLT)
            continue;
        TtPiece piece = {.address = functions[i].address, .function = &functions[i]};
        piece.end = MIN(piece.address + functions[i].size, section->address + section->size);
        if (i + 1 < count)
            piece.end = MIN(piece.end, functions[i + 1].address);
        piece.traits = functions[i].flags & TT_ELF_FRAGMENT ? TT_PIECE_FRAGMENT : 0;
        tt_mark(survey, piece.address, TT_MARK_ENTRY);
        g_array_append_val(survey->pieces, piece);
    }
}

// Bytes that lie in two sections would be decoded, and patched, twice.
static gboolean overlap(const TtElfSection *sections, guint count) {
    for (guint i = 1; i < count; i++)
        if (sections[i].address < sections[i - 1].address + sections[i - 1].size)
            return TRUE;
    return FALSE;
}

TtSurvey *tt_survey_new(TtElf *elf, GArray *imports) {
    g_autoptr(TtSurvey) survey = g_new(TtSurvey, 1);
    *survey = (TtSurvey){
        .elf = elf,
        .start = G_MAXUINT64,
        .imports = imports,
        .pieces = NEW_TABLE(TtPiece),
        .edges = NEW_TABLE(TtEdgeOut),
        .tables = NEW_TABLE(TtTableUse),
        .padding = NEW_TABLE(guint64),
        .sites = NEW_TABLE(guint64),
        .detours = NEW_TABLE(TtDetour),
        .returns = NEW_TABLE(guint64),
        .return_sites = NEW_TABLE(TtReturnSite),
    };

    guint count;
    const TtElfSection *sections = tt_elf_sections(elf, &count);
    for (guint i = 0; i < count; i++) {
        if (sections[i].executable) {
            survey->start = MIN(survey->start, sections[i].address);
            survey->end = MAX(survey->end, sections[i].address + sections[i].size);
        }
    }
    const TtElfInfo *info = tt_elf_info(elf);
    if (survey->end <= survey->start || survey->end - survey->start > MOST_CODE ||
        survey->start < info->start || survey->end > info->end || overlap(sections, count))
        return NULL;
    survey->decoder = tt_decoder_new(survey->end - survey->start);
    survey->marks = g_new0(guint16, survey->end - survey->start);
    list_pieces(survey);
    return g_steal_pointer(&survey);
}

void tt_survey_free(TtSurvey *survey) {
    GArray *tables[] = {survey->imports, survey->pieces,  survey->edges,
                        survey->tables,  survey->padding, survey->sites,
                        survey->detours, survey->returns, survey->return_sites};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_unref(tables[i]);
    g_clear_pointer(&survey->decoder, tt_decoder_free);
    g_free(survey->marks);
    g_free(survey);
}

TtPiece *tt_survey_piece_at(const TtSurvey *survey, guint64 address) {
    guint next =
        tt_rows_below(survey->pieces->data, survey->pieces->len, sizeof(TtPiece), address + 1);
    return next && address < tt_piece(survey, next - 1)->end ? tt_piece(survey, next - 1) : NULL;
}

TtImport *tt_survey_import(const TtSurvey *survey, guint64 slot) {
    TtImport *imports = (TtImport *)survey->imports->data;
    guint at = tt_rows_below(imports, survey->imports->len, sizeof *imports, slot);
    return at < survey->imports->len && imports[at].slot == slot ? &imports[at] : NULL;
}

gboolean tt_survey_decode(const TtSurvey *survey, guint64 address, TtInstruction *instruction) {
    const TtElfSection *section = tt_elf_section_at(survey->elf, address);
    guint64 offset = section ? address - section->address : 0;
    return section && tt_decode_instruction(survey->decoder, section->bytes + offset,
                                            section->size - offset, address, instruction);
}

gboolean tt_survey_any(const TtSurvey *survey, guint64 from, guint64 to, guint marks) {
    for (guint64 at = from; at < to; at++)
        if (tt_marks(survey, at) & marks)
            return TRUE;
    return FALSE;
}

void tt_survey_change(TtSurvey *survey, guint64 from, guint64 to, guint set, guint clear) {
    for (guint64 at = MAX(from, survey->start); at < MIN(to, survey->end); at++)
        survey->marks[at - survey->start] = (survey->marks[at - survey->start] & ~clear) | set;
}

gboolean tt_survey_is_loop(const TtSurvey *survey, const TtPiece *piece, guint64 from,
                           guint64 target) {
    if (target != piece->address)
        return TRUE;
    if (piece->traits & TT_PIECE_PROLOGUE)
        return FALSE;
    const TtPiece *source = tt_survey_piece_at(survey, from);
    return source && (source == piece || source->owner == piece);
}
