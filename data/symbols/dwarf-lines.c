// Finds source files and lines in DWARF.
#include "data/symbols/dwarf-private.h"

#include <dwarf.h>

// libdw finds a unit by address only through .debug_aranges, which clang does not write.
typedef struct {
    guint64 address, end;
    guint unit;
} UnitRange;

static void clear_unit(gpointer unit) {
    g_clear_pointer(&((TtDwarfUnit *)unit)->functions, g_array_unref);
}

void tt_elf_lines_free(TtElfLines *lines) {
    GHashTable *tables[] = {lines->sources, lines->scopes, lines->calls,
                            lines->names,   lines->paths,  lines->contents};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_array_unref(lines->units);
    g_array_unref(lines->ranges);
    dwarf_end(lines->dwarf);
    dwarf_end(lines->common);
    g_free(lines);
}

static Elf_Scn *find_dwarf(Elf *handle) {
    GElf_Shdr header;
    Elf_Scn *section = tt_elf_find_named_section(handle, ".debug_info", &header);
    return section ? section : tt_elf_find_named_section(handle, ".zdebug_info", &header);
}

static Elf *dwarf_handle(TtElf *elf) {
    Elf *own = tt_elf_file_handle(&elf->file);
    if (find_dwarf(own))
        return own;
    Elf *separate = tt_elf_debug_handle(elf);
    return find_dwarf(separate) ? separate : NULL;
}

gboolean tt_elf_has_debug_info(TtElf *elf) {
    TT_ELF_LOCK(elf);
    return dwarf_handle(elf) != NULL;
}

// Only an attempt tells, since libelf may have been built without zstd.
gboolean tt_elf_lacks_zstd(TtElf *elf) {
    enum { COMPRESS_ZSTD = 2 };
    TT_ELF_LOCK(elf);
    Elf_Scn *section = find_dwarf(dwarf_handle(elf));
    GElf_Chdr header;
    return gelf_getchdr(section, &header) && header.ch_type == COMPRESS_ZSTD &&
           elf_compress(section, 0, 0) < 0;
}

static void list_units(TtElfLines *lines) {
    TtDwarfUnit unit = {0};
    for (Dwarf_CU *at = NULL;
         !dwarf_get_units(lines->dwarf, at, &at, NULL, NULL, &unit.die, NULL);) {
        UnitRange range = {.unit = lines->units->len};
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
}

static TtElfLines *lines_new(TtElf *elf) {
    TtElfLines *lines = g_new(TtElfLines, 1);
    *lines = (TtElfLines){
        .units = g_array_new(FALSE, FALSE, sizeof(TtDwarfUnit)),
        .ranges = g_array_new(FALSE, FALSE, sizeof(UnitRange)),
        .sources = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .scopes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .calls = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .paths = g_hash_table_new(NULL, NULL),
        .contents = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    g_array_set_clear_func(lines->units, clear_unit);
    Elf *handle = dwarf_handle(elf), *common = tt_elf_file_handle(&elf->common_file);
    lines->dwarf = handle ? dwarf_begin_elf(handle, DWARF_C_READ, NULL) : NULL;
    lines->common = common && lines->dwarf ? dwarf_begin_elf(common, DWARF_C_READ, NULL) : NULL;
    if (lines->common)
        dwarf_setalt(lines->dwarf, lines->common);
    list_units(lines);
    return lines;
}

Dwarf *tt_elf_dwarf(TtElf *elf) {
    if (!elf->lines)
        elf->lines = lines_new(elf);
    return elf->lines->dwarf;
}

TtDwarfUnit *tt_dwarf_unit_at(TtElf *elf, guint64 address) {
    if (!tt_elf_dwarf(elf))
        return NULL;
    GArray *ranges = elf->lines->ranges;
    guint next = tt_rows_below(ranges->data, ranges->len, sizeof(UnitRange), address + 1);
    if (!next || address >= g_array_index(ranges, UnitRange, next - 1).end)
        return NULL;
    return &g_array_index(elf->lines->units, TtDwarfUnit,
                          g_array_index(ranges, UnitRange, next - 1).unit);
}

static const char *full_path(TtElf *elf, Dwarf_Die *unit, const char *file) {
    const char *known = g_hash_table_lookup(elf->lines->paths, file);
    if (known)
        return known;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    // A reproducible build leaves only relative paths.
    g_autofree char *path =
        g_path_is_absolute(file) || (folder && g_path_is_absolute(folder))
            ? g_canonicalize_filename(file, g_path_is_absolute(file) ? "/" : folder)
            : g_strdup(file);
    known = tt_hash_intern(elf->paths, elf->strings, path);
    g_hash_table_insert(elf->lines->paths, (gpointer)file, (gpointer)known);
    return known;
}

gboolean tt_elf_line_at(TtElf *elf, guint64 address, const char **file, guint32 *line) {
    TT_ELF_LOCK(elf);
    TtDwarfUnit *unit = tt_dwarf_unit_at(elf, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    const char *name = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int number;
    if (!name || dwarf_lineno(row, &number) != 0 || number <= 0)
        return FALSE;
    *file = full_path(elf, &unit->die, name);
    *line = number;
    return TRUE;
}

void tt_dwarf_append_ranges(Dwarf_Die *die, GArray *ranges) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (end > start)
            g_array_append_vals(ranges, &(TtDwarfRange){start, end - start, *die}, 1);
}

static int add_function(Dwarf_Die *die, void *functions) {
    tt_dwarf_append_ranges(die, functions);
    return DWARF_CB_OK;
}

const GArray *tt_dwarf_functions(TtDwarfUnit *unit) {
    if (unit->functions)
        return unit->functions;
    unit->functions = g_array_new(FALSE, FALSE, sizeof(TtDwarfRange));
    guint8 type;
    Dwarf_Die split;
    gboolean is_split = !dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
                        type == DW_UT_skeleton && split.addr;
    dwarf_getfuncs(is_split ? &split : &unit->die, add_function, unit->functions, 0);
    g_array_sort(unit->functions, tt_compare_addresses);
    return unit->functions;
}

// dwarf_decl_file() takes file 0 for "none", but from DWARF 5 on it is the unit's own file.
gboolean tt_dwarf_place(TtElf *elf, Dwarf_Die *die, unsigned file_name, unsigned line_name,
                        const char **file, guint32 *line) {
    Dwarf_Attribute attribute;
    Dwarf_Word number, index;
    Dwarf_Half version;
    Dwarf_Die unit, skeleton;
    Dwarf_Files *files;
    guint8 type;
    if (dwarf_formudata(dwarf_attr_integrate(die, line_name, &attribute), &number) != 0 ||
        number == 0 || number > G_MAXINT32 ||
        dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &index) != 0 ||
        dwarf_cu_info(attribute.cu, &version, &type, &unit, &skeleton, NULL, NULL, NULL) != 0 ||
        (index == 0 && version < 5))
        return FALSE;
    if (type == DW_UT_split_compile && skeleton.addr)
        unit = skeleton;
    const char *name =
        dwarf_getsrcfiles(&unit, &files, NULL) ? NULL : dwarf_filesrc(files, index, NULL, NULL);
    if (!name)
        return FALSE;
    *file = full_path(elf, &unit, name);
    *line = (guint32)number;
    return TRUE;
}

gboolean tt_elf_declaration(TtElf *elf, guint64 address, const char **file, guint32 *line) {
    TT_ELF_LOCK(elf);
    TtDwarfUnit *unit = tt_dwarf_unit_at(elf, address);
    const GArray *functions = unit ? tt_dwarf_functions(unit) : NULL;
    const TtDwarfRange *function =
        unit ? tt_row_holding(functions->data, functions->len, sizeof *function, address) : NULL;
    Dwarf_Die die = function ? function->die : (Dwarf_Die){0};
    return function && function->address == address &&
           tt_dwarf_place(elf, &die, DW_AT_decl_file, DW_AT_decl_line, file, line);
}
