#include "collector/host/sample/stacks/address-space.h"

#include "collector/host/process/task.h"
#include "collector/host/sample/stacks/stubs.h"
#include "collector/host/sample/stacks/symbol-list.h"
#include "data/symbols/elf-contents.h"
#include "data/util/hash.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COMPARED_BYTES = 256, CACHED_POINTS = 1024 };

typedef struct {
    guint64 address;
    const TtCodePoint *point;
} Cached;

typedef struct {
    guint64 start, end, offset, inode;
    TtCodeModule *module;
    gboolean copied; // It is a copy of the module's code, and `offset` is an address in its file.
} Region;

struct TtAddressSpace {
    TtModuleSet *modules;
    GPid pid;
    gboolean own;
    GArray *regions; // In order of address, without overlap.
    TtCodeModule *program;
    Cached *cache; // NULL until it is needed.
    TtSymbolList *perf_map;
    TtStubs *stubs; // May be NULL.
};

TtAddressSpace *tt_address_space_new(TtModuleSet *modules, GPid pid, gboolean own,
                                     const TtAddressSpace *parent) {
    TtAddressSpace *space = g_new(TtAddressSpace, 1);
    *space = (TtAddressSpace){modules, pid, own,
                              .regions = parent ? g_array_copy(parent->regions)
                                                : g_array_new(FALSE, FALSE, sizeof(Region)),
                              .program = parent ? parent->program : NULL};
    space->stubs = parent && parent->stubs ? g_rc_box_acquire(parent->stubs) : NULL;
    return space;
}

void tt_address_space_free(TtAddressSpace *space) {
    g_array_unref(space->regions);
    g_free(space->cache);
    g_clear_pointer(&space->perf_map, tt_symbol_list_free);
    g_clear_pointer(&space->stubs, g_rc_box_release);
    g_free(space);
}

GPid tt_address_space_pid(const TtAddressSpace *space) {
    return space->pid;
}

// The index of the first region that ends beyond `address`.
static guint search(const TtAddressSpace *space, guint64 address) {
    guint low = 0, high = space->regions->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(space->regions, Region, middle).end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Region *find_region(const TtAddressSpace *space, guint64 address) {
    guint index = search(space, address);
    if (index == space->regions->len)
        return NULL;
    const Region *region = &g_array_index(space->regions, Region, index);
    return region->start <= address ? region : NULL;
}

gboolean tt_address_space_holds(const TtAddressSpace *space, const TtCodeModule *module) {
    for (guint i = 0; i < space->regions->len; i++)
        if (g_array_index(space->regions, Region, i).module == module)
            return TRUE;
    return FALSE;
}

// Removes a range, and returns the index at which it would go.
static guint cut_out(TtAddressSpace *space, guint64 start, guint64 end) {
    GArray *regions = space->regions;
    guint index = search(space, start);
    while (index < regions->len && g_array_index(regions, Region, index).start < end) {
        Region before = g_array_index(regions, Region, index), after = before;
        g_array_remove_index(regions, index);
        before.end = start;
        after.offset += end - after.start;
        after.start = end;
        if (after.start < after.end)
            g_array_insert_val(regions, index, after);
        if (before.start < before.end) {
            g_array_insert_val(regions, index, before);
            index++;
        }
    }
    return index;
}

static gboolean find_file_address(TtAddressSpace *space, const Region *region, guint64 address,
                                  guint64 *file_address) {
    TtElf *elf = tt_module_set_load(space->modules, region->module);
    *file_address = address - region->start + region->offset;
    return elf && (region->copied || tt_elf_address_of_offset(elf, *file_address, file_address));
}

// For a region of code. Its first page may also hold the end of another segment, with another bias.
static gboolean find_bias(TtAddressSpace *space, const Region *region, guint64 *bias) {
    guint64 address;
    for (guint64 at = region->start; at < region->end; at += sizeof at) {
        const TtElfSection *section = find_file_address(space, region, at, &address)
                                          ? tt_elf_section_at(region->module->elf, address)
                                          : NULL;
        *bias = at - address;
        if (section && section->executable)
            return TRUE;
        // Further on, any byte of the module's has the bias of its code.
        if (section && at - region->start >= (guint64)getpagesize())
            return TRUE;
    }
    return FALSE;
}

// The largest part of an executable section that the region would hold with that bias; or NULL.
static const TtElfSection *find_overlap(const Region *region, TtElf *elf, guint64 bias,
                                        guint64 *start, guint64 *end) {
    guint count;
    const TtElfSection *sections = tt_elf_sections(elf, &count), *found = NULL;
    for (const TtElfSection *section = sections; section < sections + count; section++) {
        guint64 from = MAX(region->start, section->address + bias);
        guint64 to = MIN(region->end, section->address + bias + section->size);
        if (!section->executable || from >= to || (found && to - from <= *end - *start))
            continue;
        found = section;
        *start = from;
        *end = to;
    }
    return found;
}

// Patches change a few bytes. A process that has ended meanwhile gets the benefit of the doubt.
static gboolean holds_code_of(TtAddressSpace *space, const Region *region, TtElf *elf,
                              guint64 bias) {
    guint64 start = 0, end = 0;
    const TtElfSection *text = find_overlap(region, elf, bias, &start, &end);
    if (!text)
        return FALSE;
    guint8 present[COMPARED_BYTES];
    gsize size = MIN(end - start, sizeof present), same = 0;
    if (!tt_task_peek(space->pid, start, present, size))
        return errno == ESRCH;
    for (gsize i = 0; i < size; i++)
        same += present[i] == text->bytes[start - bias - text->address + i];
    return same > size / 2;
}

static gboolean adopt_at(TtAddressSpace *space, Region *region, const Region *file, guint64 bias) {
    if (!holds_code_of(space, region, file->module->elf, bias))
        return FALSE;
    *region = (Region){region->start, region->end, region->start - bias, .module = file->module,
                       .copied = TRUE};
    return TRUE;
}

// A page may hold parts of two segments with different biases. That of the code comes first, since
// the first is taken if the process has ended. A neighbour of one page is tried at both its ends.
static gboolean adopt_if_copy(TtAddressSpace *space, Region *region, const Region *file) {
    guint64 bias, address;
    if (!tt_module_set_load(space->modules, file->module))
        return FALSE;
    if (find_bias(space, file, &bias) && adopt_at(space, region, file, bias))
        return TRUE;
    const guint64 ends[] = {file->start, file->end - 1};
    for (gsize i = 0; i < G_N_ELEMENTS(ends); i++)
        if (find_file_address(space, file, ends[i], &address) &&
            adopt_at(space, region, file, ends[i] - address))
            return TRUE;
    return FALSE;
}

static Region region_of(TtAddressSpace *space, const TtMapping *mapping) {
    Region region = {mapping->start, mapping->end, mapping->offset, .inode = mapping->inode};
    const Region *known = find_region(space, region.start);
    // A mapping that is reported again keeps its module, whose file may be gone by now.
    if (known && region.inode && known->inode == region.inode &&
        known->start - known->offset == region.start - region.offset &&
        g_str_equal(known->module->path, mapping->path))
        region.module = known->module;
    else
        region.module = tt_module_set_add(space->modules, space->pid, mapping, space->own);
    return region;
}

// To put its code on huge pages, a program replaces it with a copy in anonymous memory. That lies
// where the file's code was, and between the file's other mappings.
static void recognise_copy(TtAddressSpace *space, Region *region, const GArray *mappings,
                           guint index) {
    const Region *known = find_region(space, region->start);
    if (known && known->module != region->module && adopt_if_copy(space, region, known))
        return;
    for (guint i = MAX(index, 1) - 1; i < MIN(index + 2, mappings->len); i++) {
        const TtMapping *other = &g_array_index(mappings, TtMapping, i);
        if (*other->path != '/' || (other->end != region->start && other->start != region->end))
            continue;
        Region file = region_of(space, other);
        if (adopt_if_copy(space, region, &file))
            return;
    }
}

void tt_address_space_map(TtAddressSpace *space, const GArray *mappings) {
    g_clear_pointer(&space->cache, g_free);
    for (guint i = 0; i < mappings->len; i++) {
        const TtMapping *mapping = &g_array_index(mappings, TtMapping, i);
        if (!mapping->executable)
            continue;
        Region region = region_of(space, mapping);
        if (region.module->loaded && !region.module->elf)
            recognise_copy(space, &region, mappings, i);
        if (!space->program && *region.module->path == '/')
            space->program = region.module;
        // What the user's program imports decides on warnings, even if no sample falls into it.
        if (space->own && region.module == space->program)
            tt_module_set_load(space->modules, region.module);
        if (!space->stubs && space->own)
            space->stubs = tt_stubs_read(space->pid, mapping);
        guint index = cut_out(space, region.start, region.end);
        g_array_insert_val(space->regions, index, region);
    }
}

// Just-in-time compilers name their code in this file. Anyone can write to its folder.
static gboolean open_perf_map(TtAddressSpace *space) {
    if (space->perf_map)
        return TRUE;
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", space->pid);
    struct stat file;
    if (lstat(path, &file) == 0 && S_ISREG(file.st_mode) &&
        (file.st_uid == geteuid() || file.st_uid == 0))
        space->perf_map = tt_symbol_list_open(path, NULL);
    return space->perf_map != NULL;
}

gboolean tt_address_space_locate(TtAddressSpace *space, guint64 address, TtCodePlace *place) {
    const Region *region = find_region(space, address);
    if (!region)
        return FALSE;
    *place = (TtCodePlace){region->module, .address = address, .mapping_start = region->start};
    place->in_file = find_file_address(space, region, address, &place->file_address);
    return TRUE;
}

const TtCodePoint **tt_address_space_cached_point(TtAddressSpace *space, guint64 address) {
    if (!space->cache)
        space->cache = g_new0(Cached, CACHED_POINTS);
    Cached *cached = &space->cache[tt_hash_mix(address, 0) % CACHED_POINTS];
    if (cached->address != address)
        *cached = (Cached){.address = address};
    return &cached->point;
}

const char *tt_address_space_generated_name(TtAddressSpace *space, const TtCodePlace *place) {
    if (!open_perf_map(space))
        return NULL;
    tt_symbol_list_refresh(space->perf_map);
    return tt_symbol_list_find(space->perf_map, place->address, place->mapping_start);
}

TtCodeModule *tt_address_space_program(TtAddressSpace *space) {
    return space->program && tt_module_set_load(space->modules, space->program) ? space->program
                                                                                : NULL;
}

// The runtime only stands in for the C library, and the vDSO is reached through that.
static gboolean defines(TtAddressSpace *space, TtCodeModule *module, const char *symbol) {
    return module && module->role != TT_ROLE_RUNTIME && module->role != TT_ROLE_VDSO &&
           tt_module_set_load(space->modules, module) && tt_elf_exports(module->elf, symbol);
}

// The loader asks the program first, and then the libraries, which it has placed from the top down.
TtCodeModule *tt_address_space_definer(TtAddressSpace *space, const char *symbol,
                                       TtCodeModule *likely) {
    if (defines(space, likely, symbol))
        return likely;
    if (defines(space, space->program, symbol))
        return space->program;
    for (guint i = space->regions->len; i-- > 0;)
        if (defines(space, g_array_index(space->regions, Region, i).module, symbol))
            return g_array_index(space->regions, Region, i).module;
    return NULL;
}

// A module's GOT follows its code.
const char *tt_address_space_import_at(TtAddressSpace *space, guint64 address,
                                       TtCodeModule **importer) {
    guint index = search(space, address);
    const Region *region = index ? &g_array_index(space->regions, Region, index - 1) : NULL;
    TtElf *elf = region ? tt_module_set_load(space->modules, region->module) : NULL;
    guint64 bias;
    if (!elf || !find_bias(space, region, &bias))
        return NULL;
    *importer = region->module;
    return tt_elf_import_at(elf, address - bias);
}

// Its data follows its code too.
const char *tt_address_space_variable_at(TtAddressSpace *space, guint64 address, guint64 *offset) {
    guint index = search(space, address);
    const Region *region = index ? &g_array_index(space->regions, Region, index - 1) : NULL;
    TtElf *elf = region ? tt_module_set_load(space->modules, region->module) : NULL;
    guint64 bias;
    if (!elf || !find_bias(space, region, &bias) || address - bias >= tt_elf_info(elf)->end)
        return NULL;
    return tt_elf_variable_at(region->module->names ? region->module->names : elf, address - bias,
                              offset);
}

guint64 tt_address_space_look_through(const TtAddressSpace *space, guint64 address) {
    return tt_stubs_look_through(space->stubs, address);
}
