#include "data/analysis/lines/listing.h"

#include "data/analysis/filter/system-code.h"
#include "data/analysis/lines/line-times.h"
#include "data/demangle/demangle.h"
#include "data/demangle/short-names.h"
#include "data/model/locations.h"
#include "data/symbols/disassembly.h"
#include "data/symbols/elf-contents.h"
#include "data/util/error.h"

#include <glib/gi18n.h>

enum { LARGEST_PIECE = 4 << 20 };

void tt_code_listing_free(TtCodeListing *listing) {
    g_array_unref(listing->rows);
    tt_elf_unref(listing->code);
    tt_elf_unref(listing->names);
    g_string_chunk_free(listing->strings);
    g_free(listing);
}

static const char *keep_name(TtCodeListing *listing, const char *symbol) {
    g_autofree char *name = tt_demangle(symbol);
    g_autofree char *brief = tt_short_name(name ? name : symbol);
    return g_string_chunk_insert(listing->strings, brief);
}

// A debug file has the names, but only the code's own file has the unwind tables and the imports.
static const TtElfFunction *piece_at(const TtCodeListing *listing, guint64 address) {
    const TtElfFunction *piece = tt_elf_function_at(listing->names, address);
    return piece ? piece : tt_elf_function_at(listing->code, address);
}

static const char *name_target(TtCodeListing *listing, guint64 address) {
    const TtElfRelocation *slot = tt_elf_relocation_at(listing->code, address);
    const char *import = tt_elf_import_at(listing->code, address);
    const TtElfFunction *piece = piece_at(listing, slot && slot->target ? slot->target : address);
    return import || piece ? keep_name(listing, import ? import : piece->symbol) : NULL;
}

static gboolean is_within(const TtElfSource *source, const char *symbol) {
    for (const TtElfInlinedCall *call = source->inlined; call; call = call->outer)
        if (g_str_equal(call->symbol, symbol))
            return TRUE;
    return FALSE;
}

static void choose_line(TtCodeRow *row) {
    const TtElfInlinedCall *call = row->source->inlined;
    row->file = row->source->file;
    row->line = row->source->line;
    for (; call && (!row->file || tt_system_code_has_source(row->file, "")); call = call->outer) {
        row->file = call->call_file;
        row->line = call->call_line;
    }
    if (!row->file || tt_system_code_has_source(row->file, "")) {
        row->file = row->source->file;
        row->line = row->source->line;
    }
}

// `inlined`, unless it is NULL, is the symbol of the only function whose instructions are wanted.
static void add_piece(TtCodeListing *listing, const TtElfFunction *piece, const char *inlined,
                      GArray *targets) {
    g_autoptr(GArray) instructions = tt_disassemble(listing->code, piece);
    const char *heading = keep_name(listing, piece->symbol);
    for (guint i = 0; i < instructions->len; i++) {
        const TtInstruction *instruction = &g_array_index(instructions, TtInstruction, i);
        const TtElfSource *source = tt_elf_source_at(listing->names, instruction->address);
        if (inlined && !is_within(source, inlined))
            continue;
        TtCodeRow row = {
            .address = instruction->address,
            .text = g_string_chunk_insert(listing->strings, instruction->text),
            .target = instruction->callee ? name_target(listing, instruction->callee) : NULL,
            .heading = g_steal_pointer(&heading),
            .source = source,
            .calls = TT_UNKNOWN,
            .callee = TT_NO_ID,
            .jump_row = G_MAXUINT,
        };
        choose_line(&row);
        g_array_append_val(listing->rows, row);
        guint64 both[] = {instruction->jump_to, instruction->address + instruction->size};
        g_array_append_val(targets, both);
    }
}

static int compare_pieces(gconstpointer a, gconstpointer b) {
    return tt_compare_addresses(*(gconstpointer const *)a, *(gconstpointer const *)b);
}

static GPtrArray *find_pieces(const TtCodeListing *listing, const TtFunction *function,
                              const GArray *times) {
    GPtrArray *pieces = g_ptr_array_new();
    for (guint i = 0; i <= times->len; i++) {
        guint64 address =
            i < times->len ? g_array_index(times, TtLineTime, i).address : function->address;
        const TtElfFunction *piece = address ? piece_at(listing, address) : NULL;
        if (piece && piece->size <= LARGEST_PIECE && !g_ptr_array_find(pieces, piece, NULL))
            g_ptr_array_add(pieces, (gpointer)piece);
    }
    g_ptr_array_sort(pieces, compare_pieces);
    return pieces;
}

// `targets` has two addresses for each row: where it jumps to, and where it ends.
static TtCodeRow *row_holding(const TtCodeListing *listing, const GArray *targets,
                              guint64 address) {
    guint next =
        tt_rows_below(listing->rows->data, listing->rows->len, sizeof(TtCodeRow), address + 1);
    return next && address < ((const guint64 *)targets->data)[2 * (gsize)next - 1]
               ? &g_array_index(listing->rows, TtCodeRow, next - 1)
               : NULL;
}

static void add_times(TtCodeListing *listing, const GArray *targets, const GArray *times) {
    for (guint i = 0; i < times->len; i++) {
        const TtLineTime *time = &g_array_index(times, TtLineTime, i);
        TtCodeRow *row = row_holding(listing, targets, time->address);
        if (row) {
            row->func = tt_figure_add(row->func, time->func);
            row->tree = tt_figure_add(row->tree, time->tree);
        }
    }
}

static void add_calls(TtCodeListing *listing, const GArray *targets, const TtSession *session,
                      TtId module) {
    g_autofree gint64 *most = g_new0(gint64, (gsize)listing->rows->len + 1);
    for (guint i = 0; i < session->location_counts->len; i++) {
        const TtLocationCount *count = &g_array_index(session->location_counts, TtLocationCount, i);
        const TtLocation *location = tt_session_location(session, count->location);
        TtCodeRow *row = tt_session_function(session, location->function)->module == module
                             ? row_holding(listing, targets, location->address)
                             : NULL;
        if (!row)
            continue;
        gint64 *busiest = &most[row - tt_code_listing_row(listing, 0)];
        row->calls = tt_figure_add(MAX(row->calls, 0), count->calls);
        row->callee = count->calls > *busiest ? count->callee : row->callee;
        *busiest = MAX(*busiest, count->calls);
    }
}

static guint span_of(const TtCodeListing *listing, guint from) {
    guint to = tt_code_listing_row(listing, from)->jump_row;
    return MAX(from, to) - MIN(from, to);
}

static int shortest_first(gconstpointer a, gconstpointer b, gpointer listing) {
    guint left = span_of(listing, *(const guint *)a), right = span_of(listing, *(const guint *)b);
    return (left > right) - (left < right);
}

// Short jumps get the inner lanes, and jumps to one place share theirs.
static void add_jumps(TtCodeListing *listing, const GArray *targets) {
    enum { LONGEST_ARROW = 2000 };
    g_autoptr(GArray) jumps = g_array_new(FALSE, FALSE, sizeof(guint));
    TtCodeRow *rows = (TtCodeRow *)listing->rows->data;
    for (guint i = 0; i < listing->rows->len; i++) {
        guint64 address = ((const guint64 *)targets->data)[2 * (gsize)i];
        const TtCodeRow *target = address ? row_holding(listing, targets, address) : NULL;
        if (!target)
            continue;
        rows[i].jump_row = (guint)(target - rows);
        if (span_of(listing, i) <= LONGEST_ARROW)
            g_array_append_val(jumps, i);
    }
    g_array_sort_with_data(jumps, shortest_first, listing);
    g_autofree TtId *taken = tt_ids_new_absent((gsize)listing->rows->len * TT_LISTING_LANES);
    for (guint i = 0; i < jumps->len; i++) {
        guint from = g_array_index(jumps, guint, i), to = rows[from].jump_row;
        for (guint lane = 0; lane < TT_LISTING_LANES && !rows[from].lane; lane++) {
            TtId *cells = taken + (gsize)lane * listing->rows->len;
            guint at = MIN(from, to);
            while (at <= MAX(from, to) && (cells[at] == TT_NO_ID || cells[at] == to))
                at++;
            if (at <= MAX(from, to))
                continue;
            for (at = MIN(from, to); at <= MAX(from, to); at++)
                cells[at] = to;
            rows[from].lane = (guint8)(lane + 1);
            listing->lanes = MAX(listing->lanes, lane + 1);
        }
    }
}

static TtElf *open_code(const TtModule *module, const TtModuleSearch *search, GError **error) {
    if (!module) {
        g_set_error(error, TT_ERROR, TT_ERROR_NOT_FOUND,
                    _("The profile does not say which program or library this is in."));
        return NULL;
    }
    g_autoptr(TtElf) code = tt_module_files_open_code(module, search, error);
    if (!code || tt_disassembly_supports(code))
        return g_steal_pointer(&code);
    g_set_error(error, TT_ERROR, TT_ERROR_UNSUPPORTED, _("Only x86 code can be disassembled."));
    return NULL;
}

TtCodeListing *tt_code_listing_new(const TtSession *session, TtId function,
                                   const TtModuleSearch *search, GError **error) {
    const TtFunction *subject = tt_session_function(session, function);
    const TtModule *module = tt_session_module_of(session, subject);
    TtElf *code = open_code(module, search, error);
    if (!code)
        return NULL;
    TtElf *debug =
        tt_elf_has_debug_info(code) ? NULL : tt_module_files_open_debug(module, search, NULL);
    g_autoptr(TtCodeListing) listing = g_new(TtCodeListing, 1);
    *listing = (TtCodeListing){g_array_new(FALSE, FALSE, sizeof(TtCodeRow)), 0, code,
                               debug ? debug : tt_elf_ref(code), g_string_chunk_new(4096)};
    g_autofree guint8 *functions = g_new0(guint8, (gsize)session->functions->len + 1);
    functions[function] = TRUE;
    g_autofree guint8 *frames = tt_line_times_choose(session, functions);
    g_autoptr(GArray) times = tt_line_times_new(session, frames, TT_BY_ADDRESS);
    g_autoptr(GPtrArray) pieces = find_pieces(listing, subject, times);
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, 2 * sizeof(guint64));
    gboolean inlined =
        subject->flags & TT_FUNCTION_INLINED && tt_elf_has_debug_info(listing->names);
    for (guint i = 0; i < pieces->len; i++)
        add_piece(listing, pieces->pdata[i], inlined ? subject->symbol : NULL, targets);
    if (listing->rows->len == 0) {
        g_set_error(error, TT_ERROR, TT_ERROR_NOT_FOUND,
                    _("The profile does not say where this function’s code is."));
        return NULL;
    }
    add_times(listing, targets, times);
    add_calls(listing, targets, session, subject->module);
    add_jumps(listing, targets);
    return g_steal_pointer(&listing);
}

gboolean tt_code_row_is_of(const TtCodeRow *row, const char *file, guint32 line) {
    for (const TtElfInlinedCall *call = row->source->inlined; call; call = call->outer)
        if (call->call_line == line && g_strcmp0(call->call_file, file) == 0)
            return TRUE;
    return row->source->line == line && g_strcmp0(row->source->file, file) == 0;
}

guint32 tt_code_row_line_in(const TtCodeRow *row, const char *file) {
    if (g_strcmp0(row->source->file, file) == 0)
        return row->source->line;
    for (const TtElfInlinedCall *call = row->source->inlined; call; call = call->outer)
        if (g_strcmp0(call->call_file, file) == 0)
            return call->call_line;
    return 0;
}

enum { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8, HEAD = 16 };

// A row's cells go from the arrow's head, beside the code, outwards.
static void draw_jump(guint8 (*cells)[TT_LISTING_LANES + 1], guint from, guint to, guint lane) {
    for (guint at = MIN(from, to); at < MAX(from, to); at++) {
        cells[at][lane] |= DOWN;
        cells[at + 1][lane] |= UP;
    }
    const guint ends[] = {from, to};
    for (gsize end = 0; end < G_N_ELEMENTS(ends); end++)
        for (guint cell = 0; cell <= lane; cell++)
            cells[ends[end]][cell] |= cell < lane ? LEFT | RIGHT : RIGHT;
    cells[to][0] |= HEAD;
}

GStrv tt_code_listing_draw_arrows(const TtCodeListing *listing) {
    static const char *const shapes[] = {" ", "│", "│", "│", "─", "┘", "┐", "┤",
                                         "─", "└", "┌", "├", "─", "┴", "┬", "┼"};
    guint count = listing->rows->len;
    g_autofree guint8 *memory = g_malloc0_n((gsize)count + 1, TT_LISTING_LANES + 1);
    guint8(*cells)[TT_LISTING_LANES + 1] = (gpointer)memory;
    for (guint i = 0; i < count; i++)
        if (tt_code_listing_row(listing, i)->lane)
            draw_jump(cells, i, tt_code_listing_row(listing, i)->jump_row,
                      tt_code_listing_row(listing, i)->lane);
    GStrv arrows = g_new0(char *, (gsize)count + 1);
    for (guint i = 0; i < count; i++) {
        GString *text = g_string_new(NULL);
        for (guint cell = listing->lanes + 1; listing->lanes > 0 && cell-- > 0;)
            g_string_append(text, cells[i][cell] & HEAD ? ">" : shapes[cells[i][cell]]);
        arrows[i] = g_string_free(text, FALSE);
    }
    return arrows;
}
