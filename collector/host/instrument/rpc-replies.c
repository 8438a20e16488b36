#include "collector/host/instrument/rpc-replies.h"

#include "collector/host/dlang/symbols.h"
#include "collector/host/process/inspect.h"
#include "collector/host/process/mappings.h"
#include "collector/host/process/task.h"
#include "data/symbols/elf-contents.h"

#include <glib/gi18n.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 1000 };

typedef void (*Answer)(TtInstrument *instrument, TtRequest *request);

static void answer_start(TtInstrument *instrument, TtRequest *request) {
    TtImage *image = tt_image_new();
    TtTaskStatus status;
    g_autofree char *command = request->pid > 0 ? tt_task_command(request->pid) : NULL;
    image->serial = request->serial;
    image->pid = request->pid;
    image->parent_pid = tt_task_status(request->pid, 0, &status) ? status.parent : -1;
    image->command =
        command ? g_utf8_substring(command, 0, MIN(g_utf8_strlen(command, -1), LONGEST_COMMAND))
                : NULL;
    image->base = (guint64)request->value;
    image->process = (const void *)request->address;
    tt_snapshot_reader_add_image(&instrument->reader, image);
    tt_ticker_add_image(instrument->ticker, image);
}

static TtImage *find_image(const TtInstrument *instrument, guint32 serial) {
    const GPtrArray *images = instrument->reader.images;
    for (guint i = images->len; i-- > 0;)
        if (((const TtImage *)images->pdata[i])->serial == serial)
            return images->pdata[i];
    return NULL;
}

static void answer_module(TtInstrument *instrument, TtRequest *request) {
    TtImage *image = find_image(instrument, request->serial);
    TtModuleRegistration introduction = tt_module_registry_register(
        instrument->registry, request->pid, request->address, request->text,
        request->module.loading, image ? &image->loaded : NULL);
    request->answer = introduction.id;
    if (image)
        tt_repeats_add_module(instrument->reader.repeats, image, introduction.counted_size);
    if (introduction.plan_segment >= 0)
        tt_origins_add_plan(instrument->reader.origins, introduction.plan_segment,
                            introduction.plan);
    request->value = introduction.plan_segment;
    TtElf *elf = tt_module_registry_elf(instrument->registry, tt_place(introduction.id, 0));
    if (elf)
        request->module = (TtModuleFacts){
            .loading = request->module.loading,
            .start = tt_elf_info(elf)->start,
            .end = tt_elf_info(elf)->end,
            .d_hook = tt_dlang_linked_hook(elf),
            .unwind_index = tt_elf_info(elf)->unwind_index,
            .uses_gs = introduction.uses_gs,
            .is_repeat = image && image->is_repeat,
            .maps_code = introduction.maps_code,
        };
    if (elf && instrument->reader.heap)
        tt_heap_reader_add_module(instrument->reader.heap, introduction.id, elf, request->pid,
                                  request->address);
    *request->text = '\0';
    if (introduction.plan_file >= 0)
        g_snprintf(request->text, sizeof request->text, "/proc/%d/fd/%d", getpid(),
                   introduction.plan_file);
}

static void answer_plan(TtInstrument *instrument, TtRequest *request) {
    const TtPlan *plan =
        tt_shared_plans_fill(tt_module_registry_plans(instrument->registry), request->value);
    if (!plan || request->address >= plan->size)
        return;
    request->answer = (gint64)plan->size;
    memcpy(request->text, (const char *)plan + request->address,
           MIN(plan->size - request->address, TT_PLAN_PIECE));
}

static void answer_unpatched(TtInstrument *instrument, TtRequest *request) {
    tt_module_registry_plan_failed(instrument->registry, request->address,
                                   (TtPlanResult)request->value);
}

static void answer_filter(TtInstrument *instrument, TtRequest *request) {
    if (tt_module_registry_is_excluded(instrument->registry, request->address))
        request->answer = TT_FILTER_EXCLUDED;
    else if (tt_module_registry_is_always_timed(instrument->registry, request->address))
        request->answer = TT_FILTER_ALWAYS_TIMED;
}

static void answer_name(TtInstrument *instrument, TtRequest *request) {
    request->answer = tt_module_registry_name_region(instrument->registry, request->text);
}

static void answer_inlined(TtInstrument *instrument, TtRequest *request) {
    TtElf *elf = tt_module_registry_elf(instrument->registry, request->address);
    request->answer = elf ? 1 + tt_elf_inlined_depth(elf, tt_place_address(request->address)) : 0;
}

static void answer_extent(TtInstrument *instrument, TtRequest *request) {
    guint64 address = tt_place_address(request->address), start, end;
    if (tt_module_registry_find_extent(instrument->registry, request->address, &start, &end) &&
        end - start <= G_MAXINT32)
        request->answer = (gint64)((address - start) << 32 | (end - address));
}

// The runtime asks only under libunwind.
static void answer_throws(TtInstrument *instrument, TtRequest *request) {
    TtElf *elf = tt_module_registry_elf(instrument->registry, request->address);
    request->answer = elf && tt_elf_imports(elf, "_Unwind_RaiseException");
    if (request->answer && instrument->segment.time_every_call)
        tt_instrument_warn(instrument,
                           _("The program throws through libunwind, so library calls and some "
                             "patched functions were counted but not timed. Their time and callees "
                             "went to their callers. Run it with LD_PRELOAD=libgcc_s.so.1, or "
                             "without --time-every-call."));
}

static void answer_omission(TtInstrument *instrument, TtRequest *request) {
    g_autofree char *name = g_filename_display_name(request->text);
    if (request->value == TT_OMISSION_NO_RUNTIME)
        tt_instrument_warn(
            instrument,
            _("The calls of the child program “%s” were not counted: it cannot reach Ticktree’s "
              "runtime, as in a chroot or a sandbox. Record it from inside there."),
            name);
    else if (request->value == TT_OMISSION_ADDRESS_LIMIT)
        tt_instrument_warn(
            instrument,
            _("The calls of the child program “%s” were not counted: its limit on address space "
              "leaves too little room. Set “ulimit -v” before starting Ticktree."),
            name);
    else if (request->value == TT_OMISSION_SECCOMP)
        tt_instrument_warn(instrument,
                           _("The calls of the child program “%s” were not counted: it inherits a "
                             "seccomp filter that forbids Ticktree’s runtime to start. Allow "
                             "shmat, shmctl, faccessat and geteuid."),
                           name);
    else if (request->value == TT_OMISSION_WORDEXP)
        tt_instrument_warn(instrument, _("The calls of programs that wordexp() started were not "
                                         "counted, because the C library could not be patched."));
    else if (request->value == TT_OMISSION_NAMESPACE)
        tt_instrument_warn(instrument, _("The calls of modules that dlmopen() loaded were not "
                                         "counted, because they could not be patched."));
    else if (request->value == TT_OMISSION_SHARED_STATE)
        tt_instrument_warn(instrument,
                           _("The calls of a thread were not counted after it called clone() in a "
                             "way that may share its memory and thread-local storage."));
    else if (request->value == TT_OMISSION_GMON)
        tt_instrument_warn(
            instrument, _("The -pg program did not write gmon.out, because calls are not counted "
                          "during a pause. Any earlier file is unchanged."));
    else if (request->value == TT_OMISSION_PREEMPTED)
        tt_instrument_warn(instrument,
                           _("A signal handler switched between coroutines. Calls are counted "
                             "exactly, but some have the wrong caller. Without hooks and without "
                             "--time-every-call, all have the right one."));
}

static char *choose_libraries(TtInstrument *instrument, const char *path, const char *name) {
    g_clear_pointer(&instrument->inspected, tt_elf_unref);
    TtElf *program = instrument->inspected = tt_inspect_open(path);
    const char *obstacle = program ? tt_inspect_obstacle(program) : NULL;
    if (!obstacle && !(program && tt_inspect_needs_freestanding(program)))
        return tt_preload_libraries(&instrument->preload, program);
    if (!obstacle)
        obstacle = tt_inspect_freestanding_obstacle(program, &instrument->base.options);
    if (tt_dlang_writes_log(program))
        tt_instrument_warn(instrument,
                           _("The child program “%s” is a D program beyond Ticktree’s reach. It "
                             "writes its trace.log as it would alone."),
                           name);
    if (!obstacle)
        return g_strdup("");
    tt_instrument_warn(instrument, _("The calls of the child program “%s” were not counted. %s"),
                       name, obstacle);
    return NULL;
}

// Whatever the request says, only a process that has the shared memory is ever traced.
static gboolean has_segment(const TtInstrument *instrument, GPid tid) {
    g_autoptr(GArray) mappings = tt_mappings_read(tid);
    for (guint i = 0; i < mappings->len; i++) {
        const TtMapping *mapping = &g_array_index(mappings, TtMapping, i);
        if (g_str_has_prefix(mapping->path, "/SYSV") &&
            mapping->inode == (guint64)instrument->segment.id)
            return TRUE;
    }
    return FALSE;
}

static void follow_exec(TtInstrument *instrument, const TtRequest *request, const char *name) {
    GPid tid = request->pid > 0 ? tt_task_find_thread(request->pid, (GPid)request->address) : 0;
    if (!tid || instrument->base.options.attached || !has_segment(instrument, tid) ||
        !tt_task_shares_namespace(tid, "ipc")) {
        tt_instrument_warn(
            instrument,
            _("The calls of the child program “%s” were not counted: it cannot reach Ticktree’s "
              "runtime, as in a chroot or a sandbox. Record it from inside there."),
            name);
        return;
    }
    tt_ticker_follow(instrument->ticker, request->pid);
    tt_instrument_follow_exec(instrument, tid, name);
}

static void answer_thread(TtInstrument *instrument, TtRequest *request) {
    if (request->pid > 0)
        request->answer = tt_task_find_thread(request->pid, (GPid)request->value);
}

static void answer_exec(TtInstrument *instrument, TtRequest *request) {
    g_autofree char *path = tt_task_path(request->pid, request->text);
    g_autofree char *name = g_filename_display_name(request->text);
    struct stat file = {0};
    (void)stat(path, &file);
    if (request->value != 0 && request->value != instrument->user) {
        tt_instrument_warn(
            instrument,
            _("The calls of the child program “%s” were not counted: it runs as another user."),
            name);
        return;
    }
    // A configure script builds many programs a second, under one name and often in one inode.
    g_autofree char *key =
        g_strdup_printf("%ju %ju %jd.%ld", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
                        (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    gpointer libraries;
    if (!g_hash_table_lookup_extended(instrument->programs, key, NULL, &libraries)) {
        libraries = choose_libraries(instrument, path, name);
        g_hash_table_insert(instrument->programs, g_steal_pointer(&key), libraries);
    }
    request->answer = libraries && *(const char *)libraries;
    if (libraries && !request->answer && request->address)
        follow_exec(instrument, request, name);
    g_strlcpy(request->text, libraries ? libraries : "", sizeof request->text);
}

static void answer_follow(TtInstrument *instrument, TtRequest *request) {
    if (request->pid > 0 && request->value > 0 && request->value <= G_MAXINT)
        tt_ticker_follow(instrument->ticker, (GPid)request->value);
}

static void answer_creator(TtInstrument *instrument, TtRequest *request) {
    struct shmid_ds status;
    if (shmctl((int)request->value, IPC_STAT, &status) == 0)
        request->answer = status.shm_cpid;
}

static const Answer answers[TT_REQUEST_KINDS] = {
    [TT_REQUEST_START] = answer_start,         [TT_REQUEST_MODULE] = answer_module,
    [TT_REQUEST_UNPATCHED] = answer_unpatched, [TT_REQUEST_FILTER] = answer_filter,
    [TT_REQUEST_NAME] = answer_name,           [TT_REQUEST_INLINED] = answer_inlined,
    [TT_REQUEST_EXEC] = answer_exec,           [TT_REQUEST_FOLLOW] = answer_follow,
    [TT_REQUEST_EXTENT] = answer_extent,       [TT_REQUEST_OMISSION] = answer_omission,
    [TT_REQUEST_PLAN] = answer_plan,           [TT_REQUEST_CREATOR] = answer_creator,
    [TT_REQUEST_THROWS] = answer_throws,       [TT_REQUEST_THREAD] = answer_thread,
};

void tt_rpc_reply(TtInstrument *instrument, TtRequest *request) {
    request->text[sizeof request->text - 1] = '\0';
    request->answer = 0;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&instrument->lock);
    if (request->kind < TT_REQUEST_KINDS)
        answers[request->kind](instrument, request);
}
