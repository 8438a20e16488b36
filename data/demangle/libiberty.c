// Back references let a name of 200 bytes expand to gigabytes, or take hours to print nothing, and
// libiberty recurses once for each level of nesting. A name that could do either is decoded on a
// thread with a large stack, under watch. All others take the direct way.
#include "data/demangle/libiberty.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>
#include <string.h>
#include <time.h>

enum {
    LONGEST_SYMBOL = 128 * 1024,
    LONGEST_DIRECT = 1000,
    MOST_DIRECT_DOUBLINGS = 16,
    EXPANSION = 256,       // Output allowed for each byte of the symbol.
    STACK_PER_BYTE = 1024, // Beyond a megabyte.
    PATIENCE_NS = 20 * 1000 * 1000,
};

typedef struct {
    TtMangling mangling;
    char *symbol;
    gsize length, limit;
    GString *output;
    gboolean decoded;
    jmp_buf escape;
} Job;

// The decoders that take a callback keep their state on the stack, so they can be left at any time.
static void collect(const char *text, size_t size, void *data) {
    Job *job = data;
    if (job->output->len + size > job->limit)
        longjmp(job->escape, 1);
    g_string_append_len(job->output, text, (gssize)size);
}

static void decode(Job *job) {
    if (job->mangling == TT_MANGLING_D) {
        // With g_autofree, a cancelled call would leave AddressSanitizer's marks on the stack.
        char *name = dlang_demangle(job->symbol, DMGL_DLANG);
        job->decoded = name && strlen(name) <= job->limit;
        if (job->decoded)
            g_string_append(job->output, name);
        g_free(name);
        return;
    }
    if (setjmp(job->escape))
        return;
    int options = DMGL_ANSI | (job->mangling == TT_MANGLING_CXX ? DMGL_PARAMS : 0);
    job->decoded = job->mangling == TT_MANGLING_RUST
                       ? rust_demangle_callback(job->symbol, 0, collect, job)
                       : cplus_demangle_v3_callback(job->symbol, options | DMGL_NO_RECURSE_LIMIT,
                                                    collect, job);
}

static void *decode_on_thread(void *data) {
    Job *job = data;
    // NOLINTNEXTLINE(cert-pos47-c): the loops to be cancelled call nothing and hold nothing.
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    decode(job);
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
    return NULL;
}

// Returns FALSE once the thread has used `budget` of CPU time, which a busy machine does not
// affect.
static gboolean join_within(pthread_t thread, gint64 budget) {
    for (;;) {
        gint64 until = g_get_real_time() + 2000;
        struct timespec time = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};
        clockid_t clock;
        if (pthread_timedjoin_np(thread, NULL, &time) == 0)
            return TRUE;
        if (pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &time) == 0 &&
            time.tv_sec * 1000000000 + time.tv_nsec > budget)
            return FALSE;
    }
}

static void decode_under_watch(Job *job) {
    g_autofree char *copy = job->symbol = g_strdup(job->symbol);
    gint64 budget = PATIENCE_NS + (gint64)job->length * 10000;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (1 << 20) + job->length * STACK_PER_BYTE);
    int failed = pthread_create(&thread, &attributes, decode_on_thread, job);
    pthread_attr_destroy(&attributes);
    if (failed || join_within(thread, budget))
        return;
    // A decoder that finds its input erased fails and frees what it holds. One that runs on is
    // past reading and allocating, so cancelling it is safe. D's is never past either.
    explicit_bzero(copy, job->length);
    if (!join_within(thread, 2 * budget)) {
        if (job->mangling != TT_MANGLING_D)
            pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    job->decoded = FALSE;
}

static guint count_letters(const char *symbol, const char *letters) {
    guint count = 0;
    for (const char *at = symbol; (at = strpbrk(at, letters)); at++)
        count++;
    return count;
}

static guint count_pairs(const char *symbol, const char *pair) {
    guint count = 0;
    for (const char *at = symbol; (at = strstr(at, pair)); at++)
        count++;
    return count;
}

// How often the work could double, at most, where the limit on output would not stop it.
static guint doublings(const char *symbol, TtMangling mangling) {
    if (mangling == TT_MANGLING_D) // Back references, and what may be parsed twice.
        return count_letters(symbol, "QFUWVRYT");
    if (mangling == TT_MANGLING_RUST) // A binder counts up to any number.
        return symbol[1] == 'R' && strchr(symbol, 'G') ? G_MAXUINT : 0;
    gboolean packs = strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ");
    return count_pairs(symbol, "cv") + (packs ? count_letters(symbol, "ST") / 2 : 0);
}

char *tt_decode_symbol(const char *symbol, TtMangling mangling) {
    Job job = {.mangling = mangling, .symbol = (char *)symbol, .length = strlen(symbol)};
    if (job.length < 2 || job.length > LONGEST_SYMBOL)
        return NULL;
    job.limit = job.length * EXPANSION;
    gboolean direct =
        job.length <= LONGEST_DIRECT && doublings(symbol, mangling) <= MOST_DIRECT_DOUBLINGS;
    // A thread that may be cancelled must not be inside the allocator.
    job.output = g_string_sized_new(direct ? job.length * 2 : job.limit + 1);
    if (direct) {
        decode(&job);
        return g_string_free(job.output, !job.decoded);
    }
    decode_under_watch(&job);
    char *name = job.decoded ? g_strdup(job.output->str) : NULL;
    g_string_free(job.output, TRUE);
    return name;
}
