// Fuzzes the host's reading of shared memory. The input is a list of changes to a sound recording,
// as a program might make by writing over it. The result has to be a session that can be opened.
#include "collector/host/ipc/ticker.h"
#include "collector/host/snapshot/snapshot-reader.h"
#include "collector/protocol/counter.h"
#include "collector/protocol/heap.h"
#include "data/symbols/elf-contents.h"
#include "tests/fuzz/exercise.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 2, CONTEXTS = 6, PLACES = 10, BASE = 1 << 30, STEP = 1000 * TT_TIME_PER_NS };

enum { MOST_IMAGES = 3 }; // More would only take longer.

typedef struct {
    TtArc arcs[CONTEXTS];
    TtContext contexts[CONTEXTS];
    TtCallCounter counters[CONTEXTS];
    TtSlotPage page;
    TtTimes times[2];
    uint64_t block[TT_BLOCK_BUCKETS];
    TtSharedThread thread;
} Records;

typedef struct {
    TtHeapNode nodes[CONTEXTS];
    TtHeapAccount accounts[CONTEXTS];
    TtSharedHeap heap;
    TtSharedHeapThread thread;
} HeapRecords;

typedef struct {
    Records threads[THREADS];
    HeapRecords heap;
    TtSharedProcess process;
} Chunk;

_Static_assert(sizeof(Chunk) <= TT_CHUNK_SIZE, "the next chunk is given back");

// What lasts from one input to the next, since making it would take most of the time.
typedef struct {
    TtRecordOptions options;
    TtSegment segment;
    TtHeader *sound; // The header's fields before `host`, as the host made them.
    TtModuleRegistry *registry;
    TtTicker *ticker;   // Its thread is stopped; the input says when it ticks.
    TtSampler *sampler; // It never runs.
    TtPlace places[PLACES];
    void *code; // Where the module of those is mapped.
} Host;

typedef enum {
    SET,
    POINT,
    NUDGE,
    PLACE,
    SET_HEADER,
    PAUSE,
    TICK,
    RESET,
    FORK,
    END,
    SWITCH_TIMING,
    ACTIONS
} Action;

typedef struct __attribute__((packed)) {
    uint8_t action;
    uint16_t word;
    uint64_t value;
} Change;

static void *address_of(const TtSegment *segment, const void *record) {
    return (void *)(BASE + ((uintptr_t)record - (uintptr_t)segment->header));
}

// A chain of contexts below the root. The last two are recursive and flat.
static void fill_thread(const Host *host, Records *records) {
    const TtSegment *segment = &host->segment;
    TtSharedThread *thread = &records->thread;
    for (int i = 0; i < CONTEXTS; i++) {
        TtContext *above = thread->contexts, *context = address_of(segment, &records->contexts[i]);
        records->contexts[i] = (TtContext){
            .self = STEP,
            .overhead = STEP / 10,
            .entered = i % 2 * STEP,
            .waiting = STEP / 4,
            .stolen = i == 2 ? STEP / 10 : 0,
            .overflow_time = i == 3 ? STEP : 0,
            .parent = i < CONTEXTS - 1 ? above : NULL,
            .older = above,
            .function = i == 0 ? 0 : host->places[i == CONTEXTS - 2 ? 1 : i],
            .flags = i == CONTEXTS - 2 ? TT_CONTEXT_RECURSIVE : 0,
        };
        records->arcs[i] = (TtArc){.from = above,
                                   .to = context,
                                   .calls = 9,
                                   .timed = 9 - i,
                                   .inclusive = STEP,
                                   .cycles = i % 2 * 1000,
                                   .route = i % TT_ROUTES,
                                   .site = host->places[i] + 1,
                                   .flags = i % 2 ? TT_ARC_PATCHED : 0,
                                   .older = thread->arcs};
        thread->arcs = address_of(segment, &records->arcs[i]);
        records->counters[i] = (TtCallCounter){.own = 9ULL << TT_COUNTER_SHIFT,
                                               .slot = i,
                                               .flags = i % TT_COUNTER_IGNORED,
                                               .older = thread->counters,
                                               .function = host->places[i + 1],
                                               .site = host->places[i] + 1,
                                               .caller = host->places[i]};
        thread->counters = address_of(segment, &records->counters[i]);
        thread->owner = thread->contexts = context;
        thread->slowest[i] = (TtLongCall){context, STEP, STEP};
    }
    records->block[20] = 9;
    for (int i = 0; i < 2; i++) {
        records->times[i] = (TtTimes){.epoch = 1,
                                      .timed = 9,
                                      .longest = thread->slowest[i + 1],
                                      .blocks = {address_of(segment, records->block)},
                                      .older = thread->times,
                                      .function = host->places[i + 1]};
        thread->times = address_of(segment, &records->times[i]);
    }
    thread->epoch = thread->count = 1;
    thread->block = (void *)(BASE + (uintptr_t)segment->first_block_chunk * TT_CHUNK_SIZE);
    thread->block_slots = CONTEXTS;
    records->page =
        (TtSlotPage){.slots = (TtPageSlot *)thread->block + CONTEXTS, .count = CONTEXTS};
    thread->pages = address_of(segment, &records->page);
    thread->state = (uintptr_t)thread->arcs + TT_STATE_IDLE;
}

// A chain of call sites below the root, each of which has allocated.
static void fill_heap(const Host *host, Chunk *chunk) {
    const TtSegment *segment = &host->segment;
    HeapRecords *records = &chunk->heap;
    for (int i = 0; i < CONTEXTS; i++) {
        records->nodes[i] = (TtHeapNode){i ? address_of(segment, &records->nodes[i - 1]) : NULL,
                                         i ? host->places[i] + 1 : 0, TT_HEAP_NODE_FIRST};
        records->accounts[i] = (TtHeapAccount){.allocated = {9, 900},
                                               .live = {2, 200},
                                               .peak = {3, 300},
                                               .peak_number = i % 2,
                                               .temporary = 1,
                                               .smallest = 80,
                                               .largest = 120,
                                               .node = address_of(segment, &records->nodes[i]),
                                               .allocator = host->places[0],
                                               .older = records->thread.accounts};
        records->thread.accounts = address_of(segment, &records->accounts[i]);
        records->thread.curve[i] = 200 * i + 1;
    }
    records->thread.thread = address_of(segment, &chunk->threads[0].thread);
    records->thread.shift = TT_HEAP_FIRST_SHIFT;
    records->heap = (TtSharedHeap){.peak_number = 1,
                                   .epoch = 1,
                                   .threads = address_of(segment, &records->thread),
                                   .peak = 1500,
                                   .peak_time = STEP,
                                   .mappers = {{host->places[1], 1 << 30}}};
    chunk->process.heap = address_of(segment, &records->heap);
}

static void add_image(Host *host, TtSnapshotReader *reader, Chunk *chunk) {
    TtImage *image = tt_image_new();
    image->serial = reader->images->len + 1;
    image->pid = -1;
    image->base = BASE;
    image->process = address_of(reader->segment, &chunk->process);
    tt_snapshot_reader_add_image(reader, image);
    tt_ticker_add_image(host->ticker, image);
}

// Most of a thread's record is its slowest calls, most of a heap's its curve, and most of a
// process's its return addresses. The first few stand for all.
static uint64_t *word_at(Chunk *chunk, guint64 number) {
    const gsize words = offsetof(Records, thread.slowest[CONTEXTS]) / sizeof(uint64_t);
    const gsize heap = offsetof(HeapRecords, thread.curve[2]) / sizeof(uint64_t);
    number %=
        heap + THREADS * words + offsetof(TtSharedProcess, return_addresses[2]) / sizeof(uint64_t);
    if (number < heap)
        return (uint64_t *)&chunk->heap + number;
    number -= heap;
    return number < THREADS * words ? (uint64_t *)&chunk->threads[number / words] + number % words
                                    : (uint64_t *)&chunk->process + number - THREADS * words;
}

static void apply(Host *host, TtSnapshotReader *reader, Chunk *chunk, Change change) {
    TtSegment *segment = reader->segment;
    uint64_t *word = word_at(chunk, change.word);
    uintptr_t target = (uintptr_t)address_of(segment, word_at(chunk, change.value));
    TtImage *image = reader->images->pdata[reader->images->len - 1];
    switch (change.action % ACTIONS) {
    case SET:
        *word = change.value;
        break;
    case POINT:
        *word = target;
        break;
    case NUDGE:
        *word += (int8_t)change.value * sizeof(uint64_t);
        break;
    case PLACE:
        *word = host->places[change.value % PLACES];
        break;
    case SET_HEADER:
        ((uint64_t *)segment->header)[change.word % (offsetof(TtHeader, host) / sizeof *word)] =
            change.value;
        break;
    case PAUSE:
        tt_set_paused(segment->header, change.value % 2, tt_segment_now(segment));
        break;
    case TICK:
        tt_ticker_tick(host->ticker);
        break;
    case FORK:
        add_image(host, reader, chunk);
        break;
    case RESET:
        tt_snapshot_reader_reset(reader);
        break;
    case SWITCH_TIMING:
        segment->header->time_every_call = segment->time_every_call = change.value % 3 == 1;
        segment->header->has_untimed_calls = change.value % 3 == 2;
        break;
    default:
        // Long enough ago to be cleared away. Only the chunk after its records is given back.
        image->ended = 100 * STEP;
        segment->header->chunks[segment->first_chunk + 1].serial = image->serial;
        tt_snapshot_reader_take_readings(reader, FALSE);
        while (tt_snapshot_reader_clear_away(reader, G_MAXINT64))
            continue;
        add_image(host, reader, chunk);
    }
}

static Host *host_new(void) {
    Host *host = g_new0(Host, 1);
    g_autofree char *note = NULL;
    host->options.max_paths = 1;
    g_assert_true(tt_segment_init(&host->segment, &host->options,
                                  tt_clock_choose("wall", &note, NULL), geteuid(), NULL));
    TtHeader *header = host->segment.header;
    g_assert_nonnull(header);
    header->fresh_chunk += 2;
    for (int route = 0; route < TT_ROUTES; route++)
        header->cost[route] = (TtCallCost){160, 160, 20, 20};
    host->sound = g_memdup2(host->segment.header, offsetof(TtHeader, host));
    host->ticker = tt_ticker_new(&host->segment);
    tt_ticker_stop(host->ticker);
    host->sampler = tt_sampler_new(&host->options, NULL, NULL);
    host->registry = tt_module_registry_new(&host->options, geteuid());
    guint32 module = tt_module_registry_register(host->registry, -1, 0, g_getenv("FUZZ_SYMBOLS"),
                                                 (TtModuleLoading){0}, NULL)
                         .id;
    guint count;
    const TtElfFunction *functions =
        tt_elf_functions(tt_module_registry_elf(host->registry, tt_place(module, 0)), &count);
    for (guint i = 0; i < PLACES - 3; i++)
        host->places[i] = tt_place(module, functions[count - 1 - i].address);
    const TtElfRelocation *slots =
        tt_elf_relocations(tt_module_registry_elf(host->registry, tt_place(module, 0)), &count);
    host->places[PLACES - 3] = tt_place(module, slots[count - 1].address);
    host->places[PLACES - 2] = tt_place(TT_MODULE_UNKNOWN, BASE);
    host->places[PLACES - 1] =
        tt_place(TT_MODULE_NAMED, tt_module_registry_name_region(host->registry, "region"));
    int file = open(g_getenv("FUZZ_SYMBOLS"), O_RDONLY | O_CLOEXEC);
    host->code = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
    close(file);
    return host;
}

// A sound recording that began ten seconds ago.
static Chunk *begin(Host *host) {
    TtSegment *segment = &host->segment;
    memcpy(segment->header, host->sound, offsetof(TtHeader, host));
    segment->epoch_ticks = segment->header->epoch_ticks =
        g_get_monotonic_time() * 1000 - 10000000000;
    segment->began = 0;
    segment->epoch = 1;
    segment->time_every_call = FALSE;
    Chunk *chunk = (Chunk *)((char *)segment->header + (gsize)segment->first_chunk * TT_CHUNK_SIZE);
    memset(chunk, 0, sizeof *chunk);
    for (int i = 0; i < THREADS; i++) {
        fill_thread(host, &chunk->threads[i]);
        chunk->threads[i].thread.older = chunk->process.threads;
        chunk->process.threads = address_of(segment, &chunk->threads[i].thread);
    }
    // The second thread is the first one's tree for signal handlers.
    chunk->threads[0].thread.nested = address_of(segment, &chunk->threads[1].thread);
    chunk->threads[1].thread.outer = address_of(segment, &chunk->threads[0].thread);
    fill_heap(host, chunk);
    segment->header->next_serial = 1;
    return chunk;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Host *host;
    host = host ? host : host_new();
    Chunk *chunk = begin(host);
    TtSnapshotReader reader;
    tt_snapshot_reader_init(&reader, &host->segment, host->registry, TRUE);
    reader.heap = tt_heap_reader_new(&host->segment, &host->options, NULL);
    tt_heap_reader_add_module(reader.heap, tt_place_module(host->places[0]),
                              tt_module_registry_elf(host->registry, host->places[0]), getpid(),
                              (uintptr_t)host->code);
    add_image(host, &reader, chunk);
    for (size_t i = 0; i < size / sizeof(Change) && reader.images->len <= MOST_IMAGES; i++)
        apply(host, &reader, chunk, ((const Change *)data)[i]);
    g_autoptr(TtSession) session =
        tt_builder_finish(tt_snapshot_reader_read(&reader, host->sampler, -1, TRUE));
    TtSamplerHost origins = tt_origins_sampler_host(reader.origins);
    origins.is_paused_at(origins.data, g_get_monotonic_time());
    origins.find_origin(origins.data, -1, g_get_monotonic_time(), BASE, &(TtCodeOrigin){0});
    exercise(session, UINT8_MAX);
    tt_ticker_stop(host->ticker);
    tt_snapshot_reader_clear(&reader);
    return 0;
}
