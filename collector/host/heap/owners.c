// Valgrind has the runtimes free their blocks at exit instead. That changes what the program does,
// and is no help if it is killed.
#include "collector/host/heap/owners.h"

static const char *const other_names[] = {
    "_Znwm*",          "_Znam*",        "*__rust_alloc*",
    "*__rust_realloc", "*__rdl_alloc*", "*__rdl_realloc",
    "*__rg_alloc*",    "*__rg_realloc", NULL,
};

static const char *const own_allocators[] = {
    "_Znwm",     "_Znam",     "*__rust_alloc", "*__rg_alloc", "PyObject_Malloc",
    "GC_malloc", "gc_malloc", "g_slice_alloc", NULL,
};

// How their sonames begin.
static const char *const runtimes[] = {
    "libc.so",     "libpthread.so", "libdl.so",  "libnss_",
    "libgcc_s.so", "libstdc++.so",  "libc++.so", "libc++abi.so",
};

// Whatever a runtime allocates below these, it keeps. Hiding a leak is worse than showing one too
// many, so any other function is taken to hand its blocks to the program.
static const char *const keepers[] = {
    // Buffers of streams.
    "_IO_*doalloc*",
    "_ZNSt8ios_base*",
    "_ZNSt3__18ios_base4Init*",
    // Locales, messages and character sets.
    "setlocale",
    "*gettext",
    "*textdomain*",
    "__gconv_*",
    "__wcsmbs_*",
    "strerror*",
    "strsignal",
    "_ZNSt6locale*",
    "nl_langinfo*",
    // Time zones.
    "tzset",
    "__tz*",
    "localtime*",
    "gmtime*",
    "ctime*",
    "mktime",
    "timelocal",
    "timegm",
    "strftime*",
    "__strftime_l",
    // Users, hosts and the like.
    "getpw*",
    "getgr*",
    "getsp*",
    "gethostby*",
    "getserv*",
    "getproto*",
    "getnet*",
    "getlogin*",
    "initgroups",
    "__nss_*",
    "nss_*",
    "_nss_*",
    "__resolv_*",
    "__res_*",
    "ttyname",
    "getmntent",
    // The environment, threads and the end of the process.
    "setenv",
    "putenv",
    "*atexit*",
    "on_exit",
    "__register_atfork",
    "pthread_create",
    "thrd_create",
    "pthread_setspecific",
    "__cxa_get_globals*",
    // Loading libraries.
    "dlopen",
    "dlmopen",
    "dlsym",
    "dlvsym",
    "dlerror",
    "dlclose",
    "_dl_*",
    "backtrace",
    NULL,
};

static gboolean matches(const char *const *patterns, const char *symbol) {
    for (; *patterns; patterns++)
        if ((**patterns == '*' || **patterns == *symbol) &&
            g_pattern_match_simple(*patterns, symbol))
            return TRUE;
    return FALSE;
}

static gboolean is_runtime(const TtCodeModule *module) {
    const char *soname = module && module->elf ? tt_elf_info(module->elf)->soname : NULL;
    for (gsize i = 0; soname && i < G_N_ELEMENTS(runtimes); i++)
        if (g_str_has_prefix(soname, runtimes[i]))
            return TRUE;
    return FALSE;
}

const TtHeapStep *tt_heap_step_requester(const TtHeapStep *step) {
    step = step->caller;
    while (step->caller && matches(other_names, step->frame.function->symbol))
        step = step->caller;
    return step;
}

// The loader also runs constructors, so it is the owner only of what a runtime asks for under it.
gboolean tt_heap_step_is_runtimes(const TtHeapStep *requester) {
    for (const TtHeapStep *step = requester; step; step = step->caller) {
        const TtCodeModule *module = step->frame.function->module;
        if (module && module->role == TT_ROLE_LOADER)
            return TRUE;
        if (!is_runtime(module))
            // Linked into the program, libstdc++ still has its reserve for exceptions.
            return g_str_has_suffix(step->frame.function->symbol, "eh_alloc.cc");
        if (matches(keepers, step->frame.function->symbol))
            return TRUE;
    }
    return FALSE;
}

gboolean tt_heap_symbol_may_hide_blocks(const char *symbol) {
    return matches(own_allocators, symbol);
}
