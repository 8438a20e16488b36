#include "collector/host/instrument/service.h"

#include "collector/host/inspect.h"
#include "collector/host/task.h"
#include "data/hash.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CHORES_EVERY_US = 20000, LONGEST_COMMAND = 1000 };

struct TtService {
    TtInstrument *instrument;
    GThread *thread;
    gboolean stopping;
    struct robust_list_head robust;
    struct robust_list entry;
    GHashTable *programs; // What to preload, by a program's identity; NULL if nothing can be.
};

// Each of these gets the host's own copy of a request, and leaves the answer in it.
typedef void (*Answer)(TtService *service, TtRequest *request);

static void answer_start(TtService *service, TtRequest *request) {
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
    g_ptr_array_add(service->instrument->ledger.images, image);
    tt_ticker_add_image(service->instrument->ticker, image);
}

static void answer_module(TtService *service, TtRequest *request) {
    TtIntroduction introduction = tt_catalog_introduce(service->instrument->catalog, request->pid,
                                                       request->address, request->text);
    request->answer = introduction.id;
    request->value = introduction.plan_segment;
}

static void answer_unpatched(TtService *service, TtRequest *request) {
    tt_catalog_plan_failed(service->instrument->catalog, request->address,
                           (TtPlanResult)request->value);
}

static void answer_filter(TtService *service, TtRequest *request) {
    request->answer = tt_catalog_is_excluded(service->instrument->catalog, request->address);
}

static void answer_name(TtService *service, TtRequest *request) {
    request->answer = tt_catalog_name_region(service->instrument->catalog, request->text);
}

static void answer_inlined(TtService *service, TtRequest *request) {
    TtElf *elf = tt_catalog_elf(service->instrument->catalog, request->address);
    request->answer = elf ? 1 + tt_elf_inlined_depth(elf, tt_place_address(request->address)) : 0;
}

static void answer_extent(TtService *service, TtRequest *request) {
    TtElf *elf = tt_catalog_elf(service->instrument->catalog, request->address);
    guint64 address = tt_place_address(request->address);
    const TtElfFunction *function = elf ? tt_elf_function_at(elf, address) : NULL;
    if (function && function->size <= G_MAXINT32)
        request->answer = (gint64)((address - function->address) << 32 |
                                   (function->address + function->size - address));
}

static void answer_omission(TtService *service, TtRequest *request) {
    g_autofree char *name = g_filename_display_name(request->text);
    if (request->value == TT_OMISSION_NO_RUNTIME)
        tt_instrument_warn(service->instrument,
                           _("The child program “%s” was not measured: it cannot reach Ticktree’s "
                             "runtime, as in a chroot or a sandbox. Record it from inside there."),
                           name);
    else if (request->value == TT_OMISSION_ADDRESS_LIMIT)
        tt_instrument_warn(service->instrument,
                           _("The child program “%s” was not measured: its limit on address space "
                             "leaves too little room. Set “ulimit -v” before starting Ticktree."),
                           name);
    else if (request->value == TT_OMISSION_SHARED_STATE)
        tt_instrument_warn(service->instrument,
                           _("A thread was not measured after it called clone() to share its "
                             "memory and thread-local storage. Try --method sample."));
    else if (request->value == TT_OMISSION_GMON)
        tt_instrument_warn(
            service->instrument,
            _("The -pg program did not write gmon.out, because calls are not counted "
              "during a pause. Any earlier file is unchanged."));
    else if (request->value == TT_OMISSION_PREEMPTED)
        tt_instrument_warn(service->instrument,
                           _("A signal handler switched between coroutines. Calls are counted "
                             "exactly, but some have the wrong caller, and time can count twice. "
                             "For times, use --method sample."));
}

static char *path_as_seen_by(GPid pid, const char *path) {
    if (pid <= 0)
        return g_strdup(path);
    if (g_str_has_prefix(path, "/proc/self/"))
        return g_strdup_printf("/proc/%d/%s", pid, path + strlen("/proc/self/"));
    return g_strdup_printf("/proc/%d/%s/%s", pid, path[0] == '/' ? "root" : "cwd", path);
}

static char *choose_libraries(TtInstrument *instrument, const char *path, const char *name) {
    g_autoptr(TtElf) program = tt_inspect_open(path);
    const char *obstacle = program ? tt_inspect_obstacle(program) : NULL;
    if (!obstacle)
        return tt_preload_libraries(&instrument->preload, program);
    tt_instrument_warn(instrument, _("The child program “%s” was not measured. %s"), name,
                       obstacle);
    return NULL;
}

static void answer_exec(TtService *service, TtRequest *request) {
    TtInstrument *instrument = service->instrument;
    g_autofree char *path = path_as_seen_by(request->pid, request->text);
    g_autofree char *name = g_filename_display_name(request->text);
    struct stat file = {0};
    (void)stat(path, &file);
    if (request->value != 0 && request->value != instrument->user) {
        tt_instrument_warn(instrument,
                           _("The child program “%s” was not measured: it runs as another user."),
                           name);
        return;
    }
    // A configure script builds many programs a second, under one name and often in one inode.
    g_autofree char *key =
        g_strdup_printf("%ju %ju %jd.%ld", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
                        (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    gpointer libraries;
    if (!g_hash_table_lookup_extended(service->programs, key, NULL, &libraries)) {
        libraries = choose_libraries(instrument, path, name);
        g_hash_table_insert(service->programs, g_steal_pointer(&key), libraries);
    }
    request->answer = libraries != NULL;
    g_strlcpy(request->text, libraries ? libraries : "", sizeof request->text);
}

static void answer_follow(TtService *service, TtRequest *request) {
    if (request->pid > 0 && request->value > 0 && request->value <= G_MAXINT)
        tt_ticker_follow(service->instrument->ticker, (GPid)request->value);
}

static void answer_creator(TtService *service, TtRequest *request) {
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
    [TT_REQUEST_CREATOR] = answer_creator,
};

static void serve(TtService *service, TtRequest *slot) {
    TtRequest request = *slot;
    request.text[sizeof request.text - 1] = '\0';
    request.answer = 0;
    g_mutex_lock(&service->instrument->lock);
    if (request.kind < TT_REQUEST_KINDS)
        answers[request.kind](service, &request);
    g_mutex_unlock(&service->instrument->lock);
    slot->value = request.value;
    slot->answer = request.answer;
    g_strlcpy(slot->text, request.text, sizeof slot->text);
    __atomic_store_n(&slot->stage, TT_REQUEST_ANSWERED, __ATOMIC_RELEASE);
    syscall(SYS_futex, &slot->stage, FUTEX_WAKE, 1);
}

static void do_chores(TtInstrument *instrument) {
    // A process may have been killed while it held a slot.
    for (int i = 0; i < TT_REQUESTS; i++) {
        TtRequest *slot = &instrument->segment.header->requests[i];
        int32_t pid = __atomic_load_n(&slot->pid, __ATOMIC_ACQUIRE);
        if (pid > 0 && slot->stage != TT_REQUEST_ASKED && kill(pid, 0) != 0 && errno == ESRCH)
            __atomic_compare_exchange_n(&slot->pid, &pid, 0, FALSE, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED);
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&instrument->lock);
    tt_ledger_clear_away(&instrument->ledger);
    if (instrument->segment.kind == TT_CLOCK_CPU)
        tt_ledger_note_usage(&instrument->ledger);
}

// Puts the header's `host` word on this thread's robust list, so that the kernel clears the id in
// it when the thread ends, however it does. The list itself stays out of the program's reach.
static void sign_in(TtService *service, TtHeader *header) {
    service->robust.list.next = &service->entry;
    service->entry.next = &service->robust.list;
    service->robust.futex_offset = (long)((guintptr)&header->host - (guintptr)&service->entry);
    syscall(SYS_set_robust_list, &service->robust, sizeof service->robust);
    __atomic_store_n(&header->host, (guint32)gettid(), __ATOMIC_RELEASE);
}

static gpointer run(gpointer data) {
    TtService *service = data;
    TtHeader *header = service->instrument->segment.header;
    sign_in(service, header);
    for (gint64 chores = 0; !g_atomic_int_get(&service->stopping);) {
        guint32 rung = __atomic_load_n(&header->doorbell, __ATOMIC_SEQ_CST);
        for (int i = 0; i < TT_REQUESTS; i++)
            if (__atomic_load_n(&header->requests[i].stage, __ATOMIC_ACQUIRE) == TT_REQUEST_ASKED)
                serve(service, &header->requests[i]);
        if (g_get_monotonic_time() >= chores) {
            do_chores(service->instrument);
            chores = g_get_monotonic_time() + CHORES_EVERY_US;
        }
        syscall(SYS_futex, &header->doorbell, FUTEX_WAIT, rung,
                &(struct timespec){.tv_nsec = (long)CHORES_EVERY_US * 1000});
    }
    __atomic_store_n(&header->host, 0, __ATOMIC_RELEASE);
    return NULL;
}

TtService *tt_service_start(TtInstrument *instrument) {
    TtService *service = g_new0(TtService, 1);
    service->instrument = instrument;
    service->programs = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, g_free);
    service->thread = g_thread_new("service", run, service);
    while (!__atomic_load_n(&instrument->segment.header->host, __ATOMIC_ACQUIRE))
        g_usleep(20);
    return service;
}

void tt_service_stop(TtService *service) {
    guint32 *doorbell = &service->instrument->segment.header->doorbell;
    g_atomic_int_set(&service->stopping, TRUE);
    __atomic_add_fetch(doorbell, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, doorbell, FUTEX_WAKE, 1);
    g_thread_join(service->thread);
    g_hash_table_unref(service->programs);
    g_free(service);
}
