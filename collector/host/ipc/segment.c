#include "collector/host/ipc/segment.h"

#include "collector/host/patterns.h"
#include "data/util/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib/gi18n.h>
#include <math.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>

enum {
    BYTES_PER_PATH = sizeof(TtArc) + sizeof(TtContext) + 64,
    HEAP_BYTES_PER_PATH = 512, // Some nodes, and accounts for a few sizes.
    // For threads, histograms and the counts beyond the cap. Only pages in use take memory.
    RESERVE = 192 << 20,
    // For the blocks of counters. A process that finds none looks up every counter instead.
    BLOCK_RESERVE = 256 << 20,
    LARGEST_MAX_PATHS = 200000000,
    // Under a limit on address space, the segment takes at most this part of it.
    LIMIT_DIVISOR = 16,
};

void *tt_shared_new(gsize size, uid_t user, int *id, GError **error) {
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    void *memory = *id < 0 ? MAP_FAILED : shmat(*id, NULL, 0);
    struct shmid_ds status;
    gboolean made = memory != MAP_FAILED && shmctl(*id, IPC_STAT, &status) == 0;
    status.shm_perm.uid = user;
    made = made && shmctl(*id, IPC_SET, &status) == 0;
    int number = errno;
    // Linux still lets processes attach to a segment that is marked for removal.
    if (*id >= 0)
        shmctl(*id, IPC_RMID, NULL);
    if (made) {
        madvise(memory, size, MADV_DONTFORK);
        return memory;
    }
    if (memory != MAP_FAILED)
        shmdt(memory);
    g_autofree char *amount = g_format_size(size);
    g_set_error(error, TT_ERROR, TT_ERROR_LIMIT,
                _("Cannot reserve %s of shared memory: %s. Lower --max-paths, or raise the limits "
                  "that “ipcs -lm” and “ulimit -v” show."),
                amount, g_strerror(number));
    return NULL;
}

// The kernel is the same for the program, so the offset is too.
static guint64 find_vdso_clock(void) {
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!vdso)
        return 0;
    void *function = dlsym(vdso, "__vdso_clock_gettime");
    dlclose(vdso);
    return function ? (guintptr)function - getauxval(AT_SYSINFO_EHDR) : 0;
}

static guint64 read_ticks(const TtSegment *segment) {
    if (segment->kind == TT_CLOCK_CYCLES)
        return tt_clock_read(segment->clock);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (guint64)now.tv_sec * 1000000000 + (guint64)now.tv_nsec;
}

static void choose_timeline(TtSegment *segment, const TtClock *clock) {
    segment->clock = clock;
    segment->kind = clock->cycles ? TT_CLOCK_CYCLES : TT_CLOCK_WALL;
    segment->frequency = tt_clock_frequency(clock);
    segment->scale =
        (guint64)ldexp(1e9 * TT_TIME_PER_NS / segment->frequency, 64 - TT_SCALE_WHOLE_BITS);
    segment->epoch_ticks = read_ticks(segment);
}

static void choose_size(TtSegment *segment, guint max_paths, gboolean with_heap) {
    segment->max_paths = max_paths ? MIN(max_paths, LARGEST_MAX_PATHS) : TT_DEFAULT_MAX_PATHS;
    gsize blocks = BLOCK_RESERVE,
          size =
              (gsize)segment->max_paths * (BYTES_PER_PATH + (with_heap ? HEAP_BYTES_PER_PATH : 0)) +
              RESERVE + blocks;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && size > limit.rlim_cur / LIMIT_DIVISOR) {
        size = limit.rlim_cur / LIMIT_DIVISOR;
        blocks = MIN(blocks, size / 4);
        segment->max_paths = MIN(segment->max_paths, (size - blocks) / 2 / BYTES_PER_PATH);
    }
    segment->chunk_count = (guint32)(size / TT_CHUNK_SIZE);
    segment->size = (gsize)segment->chunk_count * TT_CHUNK_SIZE;
    gsize header_size = sizeof(TtHeader) + segment->chunk_count * sizeof *segment->header->chunks;
    segment->first_block_chunk = (guint32)(header_size / TT_CHUNK_SIZE + 1);
    segment->first_chunk = segment->first_block_chunk + (guint32)(blocks / TT_CHUNK_SIZE);
}

static void write_header(const TtSegment *segment, gboolean paused) {
    TtHeader *header = segment->header;
    struct stat space = {0};
    (void)stat("/proc/self/ns/pid", &space);
    header->size = segment->size;
    header->epoch_ticks = segment->epoch_ticks;
    header->scale = segment->scale;
    header->vdso_clock = find_vdso_clock();
    header->pid_namespace = space.st_ino;
    header->pause = paused ? 1 : 0;
    header->clock = segment->kind;
    header->epoch = segment->epoch;
    header->time_every_call = segment->time_every_call;
    header->has_filters = segment->has_filters;
    header->max_paths = segment->max_paths;
    header->first_block_chunk = segment->first_block_chunk;
    header->block_chunks = segment->first_chunk - segment->first_block_chunk;
    header->fresh_chunk = segment->first_chunk;
    header->chunk_count = segment->chunk_count;
    header->segment = segment->id;
    header->magic = TT_LAYOUT_MAGIC;
}

gboolean tt_segment_init(TtSegment *segment, const TtRecordOptions *options, const TtClock *clock,
                         uid_t user, GError **error) {
    choose_size(segment, options->max_paths, options->memory);
    segment->header = tt_shared_new(segment->size, user, &segment->id, error);
    if (!segment->header)
        return FALSE;
    choose_timeline(segment, clock);
    segment->epoch = 1;
    segment->time_every_call = options->time_every_call;
    segment->header->has_time_patterns = tt_patterns_any(options->time);
    segment->has_filters = tt_patterns_any(options->include) || tt_patterns_any(options->exclude) ||
                           tt_patterns_any(options->exclude_modules);
    write_header(segment, options->start_paused);
    return TRUE;
}

void tt_segment_clear(TtSegment *segment) {
    if (segment->header)
        shmdt(g_steal_pointer(&segment->header));
}

gboolean tt_segment_is_intact(const TtSegment *segment) {
    const TtHeader *header = segment->header;
    return header->magic == TT_LAYOUT_MAGIC && header->size == segment->size &&
           header->epoch_ticks == segment->epoch_ticks && header->scale == segment->scale &&
           header->clock == segment->kind && header->max_paths == segment->max_paths &&
           header->chunk_count == segment->chunk_count && header->segment == segment->id &&
           header->epoch == segment->epoch && header->began == segment->began &&
           header->time_every_call == (guint32)segment->time_every_call &&
           header->has_filters == (guint32)segment->has_filters;
}

void tt_segment_time_every_call(TtSegment *segment) {
    segment->header->time_every_call = segment->time_every_call = TRUE;
}

void tt_segment_reset(TtSegment *segment) {
    segment->header->began = segment->began = tt_segment_now(segment);
    __atomic_store_n(&segment->header->epoch, ++segment->epoch, __ATOMIC_SEQ_CST);
}

gint64 tt_segment_now(const TtSegment *segment) {
    return tt_time_of(read_ticks(segment) - segment->epoch_ticks, segment->scale);
}

gint64 tt_segment_time_at(const TtSegment *segment, gint64 monotonic) {
    return tt_segment_now(segment) - (g_get_monotonic_time() - monotonic) * 1000 * TT_TIME_PER_NS;
}

// Where the history is too short, the program pauses so often that its oldest entry is as good a
// guess as a random one.
gboolean tt_segment_was_paused(const TtSegment *segment, gint64 time) {
    const TtHeader *header = segment->header;
    guint64 high = TT_FETCH(header->pause_changes), low = high - MIN(high, TT_PAUSE_HISTORY);
    if (high == 0)
        return tt_is_paused(TT_FETCH(header->pause));
    while (low + 1 < high) {
        guint64 middle = low + (high - low) / 2;
        if ((gint64)(TT_FETCH(header->pause_history[middle % TT_PAUSE_HISTORY]) >> 1) <= time)
            low = middle;
        else
            high = middle;
    }
    guint64 change = TT_FETCH(header->pause_history[low % TT_PAUSE_HISTORY]);
    return tt_is_paused(change) == ((gint64)(change >> 1) <= time);
}

guint tt_segment_users(const TtSegment *segment) {
    struct shmid_ds status;
    return shmctl(segment->id, IPC_STAT, &status) == 0 ? (guint)status.shm_nattch - 1 : 0;
}

void *tt_segment_at(const TtSegment *segment, guint64 base, const void *address, gsize size) {
    guint64 offset = (guintptr)address - base;
    if (offset < (guint64)segment->first_chunk * TT_CHUNK_SIZE || offset > segment->size - size ||
        offset % sizeof(guint64))
        return NULL;
    return (char *)segment->header + offset;
}

guint64 *tt_segment_slot_at(const TtSegment *segment, guint64 base, const void *block,
                            guint32 slot) {
    guint64 offset = (guintptr)block - base + slot * sizeof(guint64);
    gboolean within = offset >= (guint64)segment->first_block_chunk * TT_CHUNK_SIZE &&
                      offset < (guint64)segment->first_chunk * TT_CHUNK_SIZE;
    return within && offset % sizeof(guint64) == 0 ? (guint64 *)((char *)segment->header + offset)
                                                   : NULL;
}

void *tt_segment_lines_at(const TtSegment *segment, guint64 base, const void *address, gsize size) {
    return ((guintptr)address - base) % TT_CACHE_LINE ? NULL
                                                      : tt_segment_at(segment, base, address, size);
}

gboolean tt_segment_fetch(const TtSegment *segment, guint64 base, const void *address, void *to,
                          gsize size) {
    const guint64 *words = tt_segment_at(segment, base, address, size);
    for (gsize i = 0; words && i < size / sizeof *words; i++) {
        guint64 word = TT_FETCH(words[i]);
        memcpy((char *)to + i * sizeof word, &word, sizeof word);
    }
    return words != NULL;
}

const TtContext *tt_segment_context_of(const TtSegment *segment, guint64 base, guintptr state) {
    guintptr address = (state - TT_STATE_IDLE) & ~(guintptr)TT_STATE_AFTER;
    const TtArc *arc = tt_segment_lines_at(segment, base, (void *)address, sizeof *arc);
    return !arc ? NULL : state & TT_STATE_AFTER ? TT_FETCH(arc->from) : TT_FETCH(arc->to);
}

static void free_chunk(const TtSegment *segment, guint32 index) {
    TtHeader *header = segment->header;
    __atomic_store_n(&header->chunks[index].serial, 0, __ATOMIC_RELEASE);
    if (index < segment->first_chunk)
        return;
    __atomic_sub_fetch(&header->chunks_in_use, 1, __ATOMIC_RELAXED);
    guint64 list = __atomic_load_n(&header->free_chunks, __ATOMIC_RELAXED);
    do
        header->chunks[index].next_free = (guint32)list;
    while (!__atomic_compare_exchange_n(&header->free_chunks, &list,
                                        ((list >> 32) + 1) << 32 | index, FALSE, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED));
}

void tt_segment_release(TtSegment *segment, guint32 serial) {
    TtHeader *header = segment->header;
    guint32 fresh = TT_FETCH(header->fresh_chunk), end = MIN(fresh, segment->chunk_count);
    for (guint32 first = segment->first_block_chunk; first < end; first++) {
        guint32 after = first;
        while (after < end && serial && TT_FETCH(header->chunks[after].serial) == serial)
            after++;
        char *start = (char *)header + (gsize)first * TT_CHUNK_SIZE;
        gsize size = (gsize)(after - first) * TT_CHUNK_SIZE;
        if (size > 0 && madvise(start, size, MADV_REMOVE) != 0)
            memset(start, 0, size);
        while (first < after)
            free_chunk(segment, first++);
    }
}
