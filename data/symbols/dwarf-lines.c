// Finds source files and lines in DWARF.
#include "data/symbols/elf-private.h"

#include <dwarf.h>

typedef struct {
    guint64 address;
    Dwarf_Die die;
} Declaration;

typedef struct {
    Dwarf_Die die;
    GArray *declarations; // NULL until they are needed.
} Unit;

typedef struct {
    guint64 address, end;
    guint unit;
} Range;

// libdw finds a unit by address only through .debug_aranges, which clang does not write.
struct TtElfLines {
    Dwarf *dwarf;
    GArray *units, *ranges;
};

static void clear_unit(gpointer unit) {
    g_clear_pointer(&((Unit *)unit)->declarations, g_array_unref);
}

void tt_elf_lines_free(TtElfLines *lines) {
    g_array_unref(lines->units);
    g_array_unref(lines->ranges);
    dwarf_end(lines->dwarf);
    g_free(lines);
}

static gboolean has_dwarf(Elf *handle) {
    GElf_Shdr header;
    return tt_elf_find_named_section(handle, ".debug_info", &header) ||
           tt_elf_find_named_section(handle, ".zdebug_info", &header);
}

static Elf *dwarf_handle(TtElf *elf) {
    Elf *own = tt_elf_file_handle(&elf->file);
    if (has_dwarf(own))
        return own;
    Elf *separate = tt_elf_debug_handle(elf);
    return has_dwarf(separate) ? separate : NULL;
}

gboolean tt_elf_has_debug_info(TtElf *elf) {
    TT_ELF_LOCK(elf);
    return dwarf_handle(elf) != NULL;
}

static TtElfLines *lines_new(TtElf *elf) {
    TtElfLines *lines = g_new0(TtElfLines, 1);
    lines->units = g_array_new(FALSE, FALSE, sizeof(Unit));
    lines->ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    g_array_set_clear_func(lines->units, clear_unit);
    Elf *handle = dwarf_handle(elf);
    lines->dwarf = handle ? dwarf_begin_elf(handle, DWARF_C_READ, NULL) : NULL;

    Unit unit = {0};
    for (Dwarf_CU *at = NULL;
         !dwarf_get_units(lines->dwarf, at, &at, NULL, NULL, &unit.die, NULL);) {
        Range range = {.unit = lines->units->len};
        Dwarf_Addr base;
        // Code that the linker dropped is left at address 0 or 1.
        for (ptrdiff_t next = 0;
             unit.die.addr &&
             (next = dwarf_ranges(&unit.die, next, &base, &range.address, &range.end)) > 0;)
            if (range.address > 1 && range.end > range.address)
                g_array_append_val(lines->ranges, range);
        g_array_append_val(lines->units, unit);
    }
    g_array_sort(lines->ranges, tt_compare_addresses);
    return lines;
}

Dwarf *tt_elf_dwarf(TtElf *elf) {
    if (!elf->lines)
        elf->lines = lines_new(elf);
    return elf->lines->dwarf;
}

static Unit *unit_at(TtElf *elf, guint64 address) {
    if (!tt_elf_dwarf(elf))
        return NULL;
    GArray *ranges = elf->lines->ranges;
    guint next = tt_rows_below(ranges->data, ranges->len, sizeof(Range), address + 1);
    if (!next || address >= g_array_index(ranges, Range, next - 1).end)
        return NULL;
    return &g_array_index(elf->lines->units, Unit, g_array_index(ranges, Range, next - 1).unit);
}

static const char *full_path(TtElf *elf, Unit *unit, const char *file) {
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    if (g_path_is_absolute(file) || (folder && g_path_is_absolute(folder))) {
        g_autofree char *path =
            g_canonicalize_filename(file, g_path_is_absolute(file) ? "/" : folder);
        return tt_hash_intern(elf->paths, elf->strings, path);
    }
    return file; // A reproducible build leaves only relative paths.
}

gboolean tt_elf_line_at(TtElf *elf, guint64 address, const char **file, guint32 *line) {
    TT_ELF_LOCK(elf);
    Unit *unit = unit_at(elf, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    const char *name = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int number;
    if (!name || dwarf_lineno(row, &number) != 0 || number <= 0)
        return FALSE;
    *file = full_path(elf, unit, name);
    *line = number;
    return TRUE;
}

static int add_declaration(Dwarf_Die *die, void *declarations) {
    Declaration row = {.die = *die};
    Dwarf_Addr base, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &row.address, &end)) > 0;)
        g_array_append_val((GArray *)declarations, row);
    return DWARF_CB_OK;
}

// dwarf_decl_file() takes file 0 for "none", but from DWARF 5 on it is the unit's own file.
static const char *file_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Half version;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

static Declaration *declarations_of(Unit *unit) {
    if (!unit->declarations) {
        unit->declarations = g_array_new(FALSE, FALSE, sizeof(Declaration));
        dwarf_getfuncs(&unit->die, add_declaration, unit->declarations, 0);
        g_array_sort(unit->declarations, tt_compare_addresses);
    }
    return (Declaration *)unit->declarations->data;
}

gboolean tt_elf_declaration(TtElf *elf, guint64 address, const char **file, guint32 *line) {
    TT_ELF_LOCK(elf);
    Unit *unit = unit_at(elf, address);
    if (!unit)
        return FALSE;
    Declaration *rows = declarations_of(unit);
    guint at = tt_rows_below(rows, unit->declarations->len, sizeof *rows, address);
    if (at == unit->declarations->len || rows[at].address != address)
        return FALSE;
    const char *name = file_of(&rows[at].die, DW_AT_decl_file);
    int number;
    if (!name || dwarf_decl_line(&rows[at].die, &number) != 0 || number <= 0)
        return FALSE;
    *file = full_path(elf, unit, name);
    *line = number;
    return TRUE;
}

// Counts the inlined functions around `address` and finds the innermost; -1 if it is in no
// function. `all`, unless it is NULL, gets each of them.
static int find_inlined(Unit *unit, guint64 address, Dwarf_Die *innermost, GArray *all) {
    Declaration *rows = unit ? declarations_of(unit) : NULL;
    guint next = rows ? tt_rows_below(rows, unit->declarations->len, sizeof *rows, address + 1) : 0;
    if (!next || dwarf_haspc(&rows[next - 1].die, address) <= 0)
        return -1;
    int depth = 0;
    Dwarf_Die die;
    for (int end = dwarf_child(&rows[next - 1].die, &die); end == 0;) {
        if (dwarf_haspc(&die, address) <= 0) {
            end = dwarf_siblingof(&die, &die);
            continue;
        }
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) {
            *innermost = die;
            depth++;
            if (all)
                g_array_append_val(all, die);
        }
        end = dwarf_child(&die, &die);
    }
    return depth;
}

int tt_elf_inlined_depth(TtElf *elf, guint64 address) {
    TT_ELF_LOCK(elf);
    Dwarf_Die innermost;
    return find_inlined(unit_at(elf, address), address, &innermost, NULL);
}

static gboolean find_call(TtElf *elf, Unit *unit, Dwarf_Die *inlined, const char **file,
                          guint32 *line) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    const char *name = file_of(inlined, DW_AT_call_file);
    if (!name || dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) != 0)
        return FALSE;
    *file = full_path(elf, unit, name);
    *line = (guint32)number;
    return TRUE;
}

gboolean tt_elf_inlined_from(TtElf *elf, guint64 address, const char **file, guint32 *line) {
    TT_ELF_LOCK(elf);
    Unit *unit = unit_at(elf, address);
    Dwarf_Die die;
    return find_inlined(unit, address, &die, NULL) > 0 && find_call(elf, unit, &die, file, line);
}

static const void *origin_of(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin)
               ? origin.addr
               : NULL;
}

GArray *tt_elf_inlined_calls(TtElf *elf, guint64 address) {
    TT_ELF_LOCK(elf);
    Unit *unit = unit_at(elf, address);
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(TtElfInlinedCall));
    g_autoptr(GArray) dies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    find_inlined(unit, address, &(Dwarf_Die){0}, dies);
    for (guint i = 0; i < dies->len; i++) {
        Dwarf_Die *die = &g_array_index(dies, Dwarf_Die, i);
        Dwarf_Attribute attribute;
        const char *symbol =
            dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
        TtElfInlinedCall call = {.symbol = symbol ? symbol : dwarf_diename(die)};
        const void *origin = origin_of(die);
        Declaration *rows = declarations_of(unit);
        for (guint j = 0; origin && j < unit->declarations->len && !call.copy; j++)
            if (rows[j].address > 1 && origin_of(&rows[j].die) == origin)
                call.copy = rows[j].address;
        find_call(elf, unit, die, &call.file, &call.line);
        if (call.symbol)
            g_array_append_val(calls, call);
    }
    return calls;
}
