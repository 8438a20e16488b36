#include "collector/host/instrument/freestanding.h"

#include "collector/host/process/task.h"
#include "collector/host/ptrace/remote-call.h"
#include "collector/protocol/freestanding.h"
#include "config.h"
#include "data/symbols/elf-contents.h"
#include "data/util/error.h"
#include "data/util/install-paths.h"

#include <elf.h>
#include <glib/gi18n.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { PAGE = 4096, BORROWED_STACK = 32 << 10 };

TtElf *tt_freestanding_open(GError **error) {
    g_autofree char *path =
        tt_install_paths_find("collector/runtime/freestanding/" TT_FREESTANDING_NAME,
                              TT_PRIVATE_LIBDIR "/" TT_FREESTANDING_NAME, error);
    return path ? tt_elf_open(path, error) : NULL;
}

guint64 tt_freestanding_symbol(TtElf *runtime, guint64 bias, const char *name) {
    guint64 address = 0;
    tt_elf_defines(runtime, name, &address);
    return bias + address;
}

static const TtElfSection *code_of(TtElf *runtime) {
    return tt_elf_section_named(runtime, ".text");
}

// Its code is the only part that is executable, and begins a page.
guint64 tt_freestanding_find(TtElf *runtime, const TtThreadStopper *stopper) {
    const TtElfSection *code = code_of(runtime);
    g_autofree guint8 *present = g_malloc(code->size);
    for (guint i = 0; i < stopper->mappings->len; i++) {
        const TtMapping *mapping = &g_array_index(stopper->mappings, TtMapping, i);
        if (mapping->executable && !*mapping->path && mapping->end - mapping->start >= code->size &&
            tt_stopper_read(stopper, mapping->start, present, code->size) &&
            memcmp(present, code->bytes, code->size) == 0)
            return mapping->start - code->address;
    }
    return 0;
}

static gboolean describe_module(TtElf *elf, guint64 bias, TtPlacedModule *module) {
    const TtElfInfo *info = elf ? tt_elf_info(elf) : NULL;
    const TtElfSection *dynamic = elf ? tt_elf_section_named(elf, ".dynamic") : NULL;
    if (!elf || (!info->is_static && !dynamic))
        return FALSE;
    *module = (TtPlacedModule){bias, bias + (info->is_static ? info->entry : dynamic->address)};
    return TRUE;
}

static gboolean describe_process(const TtThreadStopper *stopper, TtPlacement *placement) {
    GPid tid = tt_stopper_thread(stopper, 0)->tid;
    g_autofree char *source = g_strdup_printf("/proc/%d/exe", tid);
    g_autoptr(TtElf) program = tt_elf_open(source, NULL);
    placement->capabilities = getauxval(AT_HWCAP2);
    placement->is_foreign = !tt_task_shares_namespace(tid, "pid");
    if (!program ||
        !describe_module(program,
                         tt_task_auxiliary_value(tid, AT_ENTRY) - tt_elf_info(program)->entry,
                         &placement->program))
        return FALSE;
    if (tt_elf_info(program)->is_static)
        return TRUE;
    guint64 base = tt_task_auxiliary_value(tid, AT_BASE);
    const TtMapping *mapping = tt_mappings_find(stopper->mappings, base);
    g_autofree char *path = mapping ? tt_mapping_find_file(tid, mapping, NULL) : NULL;
    g_autoptr(TtElf) loader = path ? tt_elf_open(path, NULL) : NULL;
    return describe_module(loader, base, &placement->loader);
}

// A goroutine's stack has no room, so this borrows the far end of the first thread's.
static gint64 call_kernel(TtThreadStopper *stopper, const guint64 words[TT_SYSTEM_CALL_WORDS]) {
    guint64 start = 0, result = 0;
    for (guint i = 0; i < stopper->mappings->len; i++)
        if (g_str_equal(g_array_index(stopper->mappings, TtMapping, i).path, "[stack]"))
            start = g_array_index(stopper->mappings, TtMapping, i).start;
    g_autofree guint8 *saved = g_malloc(BORROWED_STACK);
    if (!tt_stopper_read(stopper, start, saved, BORROWED_STACK))
        return -1;
    TtStoppedThread *thread = tt_stopper_thread(stopper, 0);
    gboolean made = tt_remote_system_call(stopper, thread, start + BORROWED_STACK, words, &result);
    if (!thread->call_stack)
        tt_stopper_write(stopper, start, saved, BORROWED_STACK);
    return made ? (gint64)result : -1;
}

static gboolean copy_in(TtElf *runtime, const TtThreadStopper *stopper, guint64 bias) {
    gboolean written = TRUE;
    guint count;
    const TtElfSection *sections = tt_elf_sections(runtime, &count);
    for (const TtElfSection *section = sections; section < sections + count; section++)
        written &=
            tt_stopper_write(stopper, bias + section->address, section->bytes, section->size);
    const TtElfRelocation *rows = tt_elf_relocations(runtime, &count);
    for (const TtElfRelocation *row = rows; row < rows + count; row++)
        written &= tt_stopper_write(stopper, bias + row->address, &(guint64){bias + row->target},
                                    sizeof(guint64));
    return written;
}

guint64 tt_freestanding_place(TtElf *runtime, TtThreadStopper *stopper, GError **error) {
    const TtElfSection *code = code_of(runtime);
    TtPlacement placement = {.size = tt_elf_info(runtime)->end};
    if (!describe_process(stopper, &placement)) {
        g_set_error_literal(
            error, TT_ERROR, TT_ERROR_UNSUPPORTED,
            _("Its file or its loader cannot be read, or has no table of sections."));
        return 0;
    }
    gint64 bias = call_kernel(
        stopper, (const guint64[]){SYS_mmap, 0, placement.size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, G_MAXUINT64, 0});
    placement.start = bias;
    if (bias > 0 && copy_in(runtime, stopper, bias) &&
        tt_stopper_write(stopper, tt_freestanding_symbol(runtime, bias, TT_PLACEMENT_SYMBOL),
                         &placement, sizeof placement) &&
        call_kernel(stopper,
                    (const guint64[]){SYS_mprotect, (bias + code->address) & -(guint64)PAGE,
                                      code->size, PROT_READ | PROT_EXEC, 0, 0, 0}) == 0)
        return bias;
    g_set_error_literal(error, TT_ERROR, TT_ERROR_REFUSED,
                        _("The system does not let Ticktree run code in it."));
    return 0;
}
