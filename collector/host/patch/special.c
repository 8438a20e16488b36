#include "collector/host/patch/special.h"

#include <glib.h>
#include <string.h>

// A name is given without its leading underscores. One that ends in '*' is a prefix.
static const struct {
    const char *name;
    TtSpecial kind;
    gboolean reserved; // It does begin with an underscore; otherwise it may.
} functions[] = {
    {"start", TT_SPECIAL_GLUE, TRUE},
    {"init", TT_SPECIAL_GLUE, TRUE},
    {"fini", TT_SPECIAL_GLUE, TRUE},
    {"libc_start_main", TT_SPECIAL_GLUE, TRUE},
    {"libc_start_call_main", TT_SPECIAL_GLUE, TRUE},
    {"libc_csu_*", TT_SPECIAL_GLUE, TRUE},
    {"dl_relocate_static_pie", TT_SPECIAL_GLUE, TRUE},
    {"do_global_dtors_aux", TT_SPECIAL_GLUE, TRUE},
    {"cxa_finalize", TT_SPECIAL_GLUE, TRUE},
    {"dl_debug_state", TT_SPECIAL_GLUE, TRUE},
    {"frame_dummy", TT_SPECIAL_GLUE, FALSE},
    {"register_tm_clones", TT_SPECIAL_GLUE, FALSE},
    {"deregister_tm_clones", TT_SPECIAL_GLUE, FALSE},
    {"x86_indirect_thunk*", TT_SPECIAL_GLUE, TRUE},
    {"x86_return_thunk", TT_SPECIAL_GLUE, TRUE},
    {"llvm_retpoline_*", TT_SPECIAL_GLUE, TRUE},
    {"gmon_start__", TT_SPECIAL_GLUE, TRUE},
    {"monstartup", TT_SPECIAL_GLUE, TRUE},
    {"mcleanup", TT_SPECIAL_GLUE, TRUE},
    {"mcount_internal", TT_SPECIAL_GLUE, TRUE},
    {"cyg_profile_func_*", TT_SPECIAL_GLUE, TRUE},
    {"ticktree_*", TT_SPECIAL_GLUE, FALSE},
    {"trace_pro", TT_SPECIAL_GLUE, FALSE},
    {"c_trace_epi", TT_SPECIAL_GLUE, TRUE},
    {"trace_pro_n", TT_SPECIAL_GLUE, TRUE},
    {"trace_epi_n", TT_SPECIAL_GLUE, TRUE},

    {"mcount", TT_SPECIAL_MCOUNT, FALSE},
    {"fentry__", TT_SPECIAL_MCOUNT, TRUE},

    {"fork", TT_SPECIAL_FORKS, FALSE},
    {"Fork", TT_SPECIAL_FORKS, TRUE},
    {"syscall", TT_SPECIAL_FORKS, FALSE},

    {"pthread_mutex_lock", TT_SPECIAL_LOCKS, FALSE},
    {"pthread_mutex_timedlock", TT_SPECIAL_LOCKS, FALSE},
    {"pthread_mutex_clocklock", TT_SPECIAL_LOCKS, FALSE},
    {"pthread_rwlock_rdlock", TT_SPECIAL_LOCKS, FALSE},
    {"pthread_rwlock_wrlock", TT_SPECIAL_LOCKS, FALSE},
    {"pthread_spin_lock", TT_SPECIAL_LOCKS, FALSE},
    {"mtx_lock", TT_SPECIAL_LOCKS, FALSE},
    {"sem_wait", TT_SPECIAL_LOCKS, FALSE},

    {"malloc", TT_SPECIAL_LEAF, FALSE},
    {"calloc", TT_SPECIAL_LEAF, FALSE},
    {"realloc", TT_SPECIAL_LEAF, FALSE},
    {"free", TT_SPECIAL_LEAF, FALSE},
    {"memchr", TT_SPECIAL_LEAF, FALSE},
    {"strchr", TT_SPECIAL_LEAF, FALSE},
    {"strcmp", TT_SPECIAL_LEAF, FALSE},
    {"strcpy", TT_SPECIAL_LEAF, FALSE},
    {"strncmp", TT_SPECIAL_LEAF, FALSE},
    {"strrchr", TT_SPECIAL_LEAF, FALSE},

    {"memcmp", TT_SPECIAL_INTRINSIC, FALSE},
    {"memcpy", TT_SPECIAL_INTRINSIC, FALSE},
    {"memmove", TT_SPECIAL_INTRINSIC, FALSE},
    {"memset", TT_SPECIAL_INTRINSIC, FALSE},
    {"bcmp", TT_SPECIAL_INTRINSIC, FALSE},
    {"strlen", TT_SPECIAL_INTRINSIC, FALSE},

    {"setjmp", TT_SPECIAL_SENSITIVE, FALSE},
    {"sigsetjmp", TT_SPECIAL_SENSITIVE, FALSE},
    {"vfork", TT_SPECIAL_SENSITIVE, FALSE},
    {"getcontext", TT_SPECIAL_SENSITIVE, FALSE},
    {"alloca", TT_SPECIAL_SENSITIVE, TRUE}, // DMD's, which moves its return address.
    {"dlopen", TT_SPECIAL_SENSITIVE, FALSE},
    {"dlmopen", TT_SPECIAL_SENSITIVE, FALSE},
    {"dlsym", TT_SPECIAL_SENSITIVE, FALSE},
    {"dlvsym", TT_SPECIAL_SENSITIVE, FALSE},
    {"dl_iterate_phdr", TT_SPECIAL_SENSITIVE, FALSE},
    {"ITM_beginTransaction", TT_SPECIAL_SENSITIVE, TRUE},
    {"unw_getcontext", TT_SPECIAL_SENSITIVE, FALSE},
    {"Ux86_64_getcontext", TT_SPECIAL_SENSITIVE, TRUE},
    {"asan_*", TT_SPECIAL_SENSITIVE, TRUE},
    {"msan_*", TT_SPECIAL_SENSITIVE, TRUE},
    {"tsan_*", TT_SPECIAL_SENSITIVE, TRUE},
    {"ubsan_*", TT_SPECIAL_SENSITIVE, TRUE},
    {"sanitizer_*", TT_SPECIAL_SENSITIVE, TRUE},
};

// Clang links a sanitizer's runtime into the program.
static gboolean is_inside_sanitizer(const char *symbol) {
    static const char *const namespaces[] = {
        "6__asan",  "6__lsan",   "6__msan",       "6__tsan",
        "7__ubsan", "8__hwasan", "11__sanitizer", "14__interception",
    };
    if (!g_str_has_prefix(symbol, "_Z"))
        return FALSE;
    const char *outermost = symbol + 2 + strspn(symbol + 2, "ZNKV");
    for (gsize i = 0; i < G_N_ELEMENTS(namespaces); i++)
        if (g_str_has_prefix(outermost, namespaces[i]))
            return TRUE;
    return FALSE;
}

TtSpecial tt_special_function(const char *symbol) {
    const char *bare = symbol + strspn(symbol, "_");
    for (gsize i = 0; i < G_N_ELEMENTS(functions); i++) {
        const char *name = functions[i].name;
        if (*name != *bare || (functions[i].reserved && bare == symbol))
            continue;
        gsize length = strcspn(name, "*");
        if (strncmp(bare, name, length) == 0 && (name[length] || !bare[length]))
            return functions[i].kind;
    }
    return is_inside_sanitizer(symbol) ? TT_SPECIAL_GLUE : TT_SPECIAL_NONE;
}
