// Stands in for the runtime when Ticktree did not start the program.
//
// A preloaded runtime defines these same functions and takes precedence. Without it, regions and
// pauses do nothing until the first instrumented call, which starts a helper and loads the runtime.
// From then on each function here jumps to the runtime's. They must stay tail calls, as the runtime
// goes by its caller's stack pointer and return address.
#include "collector/include/ticktree.h"
#include "collector/library/helper.h"

#include <dlfcn.h>
#include <errno.h>
#include <libintl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#define _(text) dgettext(GETTEXT_PACKAGE, text)

typedef void Hook(void *function, void *return_address);

typedef struct {
    Hook *enter, *leave;
    void (*region_begin)(const char *name);
    void (*region_end)(void), (*pause)(void), (*resume)(void);
} Entries;

TICKTREE_API_ Hook __cyg_profile_func_enter, __cyg_profile_func_exit;

static void ignore_call(void *function, void *return_address) {}
static void ignore_name(const char *name) {}
static void ignore(void) {}
static Hook start_and_enter;

static const Entries unstarted = {start_and_enter, ignore_call, ignore_name,
                                  ignore,          ignore,      ignore};
static const Entries absent = {ignore_call, ignore_call, ignore_name, ignore, ignore, ignore};
static Entries runtime;
static const Entries *entries = &unstarted;

static TtGreeting greeting;
static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *variable, *standard;
    bool given;
    char path[PATH_MAX];
} names[TT_FILES] = {
    [TT_LOG_FILE] = {.variable = "TICKTREE_LOG", .standard = "trace.log"},
    [TT_DEF_FILE] = {.variable = "TICKTREE_DEF", .standard = "trace.def"},
};

static const Entries *current(void) {
    return __atomic_load_n(&entries, __ATOMIC_ACQUIRE);
}

// Call it with the lock held, or where no other thread can want it.
static void settle_name(int file, const char *path) {
    if (!path)
        path = getenv(names[file].variable);
    snprintf(names[file].path, PATH_MAX, "%s", path ? path : names[file].standard);
    names[file].given = true;
}

static bool send_notice(bool exiting) {
    TtNotice notice = {.exiting = exiting};
    for (int file = 0; file < TT_FILES; file++)
        snprintf(notice.files[file], PATH_MAX, "%s", names[file].path);
    // The program's own output comes first.
    if (exiting && (!*notice.files[TT_LOG_FILE] || !*notice.files[TT_DEF_FILE]))
        fflush(stdout);
    return tt_helper_tell(&greeting, &notice);
}

static bool load_runtime(void) {
    void *library = dlopen(greeting.runtime, RTLD_NOW | RTLD_LOCAL);
    bool (*start)(long segment) = library ? dlsym(library, "ticktree_runtime_start") : NULL;
    if (!start) {
        tt_helper_complain(_("No trace.log will be written, because Ticktree’s runtime could not "
                             "be loaded."),
                           dlerror());
        return false;
    }
    runtime = (Entries){
        dlsym(library, "__cyg_profile_func_enter"), dlsym(library, "__cyg_profile_func_exit"),
        dlsym(library, "ticktree_region_begin"),    dlsym(library, "ticktree_region_end"),
        dlsym(library, "ticktree_pause"),           dlsym(library, "ticktree_resume"),
    };
    return start(greeting.segment);
}

// A setuid program must not run a command, or write a file, that its environment names.
static void start(void) {
    bool started = !getauxval(AT_SECURE) && tt_helper_start(&greeting) && load_runtime();
    pthread_mutex_lock(&names_lock);
    for (int file = 0; file < TT_FILES; file++)
        if (!names[file].given)
            settle_name(file, NULL);
    if (started)
        send_notice(false);
    __atomic_store_n(&entries, started ? &runtime : &absent, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&names_lock);
}

// Starting may call instrumented code, such as the program's own malloc.
static __attribute__((noinline)) bool ensure_started(void) {
    static __thread bool starting __attribute__((tls_model("initial-exec")));
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (starting)
        return false;
    int saved = errno, cancellation;
    starting = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_once(&once, start);
    pthread_setcancelstate(cancellation, NULL);
    errno = saved;
    return true;
}

static void start_and_enter(void *function, void *return_address) {
    if (ensure_started())
        current()->enter(function, return_address);
}

void __cyg_profile_func_enter(void *function, void *return_address) {
    current()->enter(function, return_address);
}

void __cyg_profile_func_exit(void *function, void *return_address) {
    current()->leave(function, return_address);
}

void ticktree_region_begin(const char *name) {
    current()->region_begin(name);
}

void ticktree_region_end(void) {
    current()->region_end();
}

void ticktree_pause(void) {
    current()->pause();
}

void ticktree_resume(void) {
    current()->resume();
}

// The helper is told at once, in case the program never reaches its exit.
static void set_name(int file, const char *path) {
    int saved = errno;
    pthread_mutex_lock(&names_lock);
    settle_name(file, path);
    if (current() == &runtime)
        send_notice(false);
    pthread_mutex_unlock(&names_lock);
    errno = saved;
}

void ticktree_set_log_file(const char *path) {
    set_name(TT_LOG_FILE, path);
}

void ticktree_set_def_file(const char *path) {
    set_name(TT_DEF_FILE, path);
}

// It runs after the exit handlers, and after the destructors of all that is linked to this library.
__attribute__((destructor)) static void finish(void) {
    if (current() == &runtime && !send_notice(true))
        tt_helper_complain(_("No trace.log was written, because the helper process has ended."),
                           "ticktree standalone");
}
