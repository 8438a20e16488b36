// Fuzzes the host's reading of shared memory. The input is a list of changes to a sound recording,
// as a program might make by writing over it. The result has to be a session that can be opened.
#include "collector/host/instrument/ledger.h"
#include "data/formats/formats.h"
#include "tests/fuzz/exercise.h"

#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 2, CONTEXTS = 6, BASE = 1 << 30, STEP = 1000 * TT_TIME_PER_NS };

typedef struct {
    TtArc arcs[CONTEXTS];
    TtContext contexts[CONTEXTS];
    TtTimes times[2];
    uint64_t block[TT_BLOCK_BUCKETS];
    TtSharedThread thread;
} Records;

typedef struct {
    Records threads[THREADS];
    TtSharedProcess process;
} Chunk;

typedef enum { SET, POINT, NUDGE, SET_HEADER, SAMPLE, RESET, END, ACTIONS } Action;

typedef struct __attribute__((packed)) {
    uint8_t action;
    uint16_t word;
    uint64_t value;
} Change;

static void *address_of(const TtSegment *segment, const void *record) {
    return (void *)(BASE + ((uintptr_t)record - (uintptr_t)segment->header));
}

// A chain of contexts below the root. The last two are recursive and flat.
static void fill_thread(const TtSegment *segment, Records *records) {
    TtSharedThread *thread = &records->thread;
    for (int i = 0; i < CONTEXTS; i++) {
        TtContext *above = thread->contexts, *context = address_of(segment, &records->contexts[i]);
        records->contexts[i] = (TtContext){
            .self = STEP,
            .overhead = STEP / 10,
            .entered = i % 2 * STEP,
            .parent = i < CONTEXTS - 1 ? above : NULL,
            .older = above,
            .function = i % 3 + (i > 2),
            .flags = i == CONTEXTS - 2 ? TT_CONTEXT_RECURSIVE : 0,
        };
        records->arcs[i] = (TtArc){.from = above,
                                   .to = context,
                                   .calls = 9,
                                   .timed = 9 - i,
                                   .inclusive = STEP,
                                   .older = thread->arcs};
        thread->arcs = address_of(segment, &records->arcs[i]);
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
                                      .function = i + 1};
        thread->times = address_of(segment, &records->times[i]);
    }
    thread->epoch = thread->count = 1;
}

static TtImage *add_image(TtLedger *ledger, Chunk *chunk) {
    TtImage *image = tt_image_new();
    image->serial = ledger->images->len + 1;
    image->pid = -1;
    image->base = BASE;
    image->process = address_of(ledger->segment, &chunk->process);
    g_ptr_array_add(ledger->images, image);
    return image;
}

static void apply(TtLedger *ledger, Chunk *chunk, Change change) {
    const gsize words = sizeof *chunk / sizeof(uint64_t);
    uint64_t *word = (uint64_t *)chunk + change.word % words;
    uintptr_t target =
        (uintptr_t)address_of(ledger->segment, (uint64_t *)chunk + change.value % words);
    Records *records = &chunk->threads[change.word % THREADS];
    TtImage *image = ledger->images->pdata[ledger->images->len - 1];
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
    case SET_HEADER:
        ((uint64_t *)
             ledger->segment->header)[change.word % (offsetof(TtHeader, host) / sizeof *word)] =
            change.value;
        break;
    case SAMPLE:
        tt_image_add_sample(
            image,
            (uintptr_t)address_of(ledger->segment, &records->contexts[change.word % CONTEXTS]),
            change.value ? target : 0, (gint64)(change.value >> 32));
        break;
    case RESET:
        tt_ledger_reset(ledger);
        break;
    default:
        // Long enough ago to be cleared away. Its chunk has no serial, so it stays as it is.
        image->ended = 100 * STEP;
        tt_ledger_clear_away(ledger);
        add_image(ledger, chunk);
    }
}

static void save_and_open(const TtSession *session) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    g_assert_true(
        tt_formats_find_writer("ticktree", NULL)->write(session, out, &(TtWriteOptions){0}, NULL));
    fclose(out);
    g_assert_true(exercise(bytes, size));
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *note = NULL;
    TtRecordOptions options = {.max_paths = 1};
    TtSegment segment = {0};
    g_assert_true(
        tt_segment_init(&segment, &options, tt_clock_choose("wall", &note, NULL), geteuid(), NULL));
    segment.epoch_ticks = segment.header->epoch_ticks -= 10000000000;
    Chunk *chunk = (Chunk *)((char *)segment.header + (gsize)segment.first_chunk * TT_CHUNK_SIZE);
    for (int i = 0; i < THREADS; i++) {
        fill_thread(&segment, &chunk->threads[i]);
        chunk->threads[i].thread.older = chunk->process.threads;
        chunk->process.threads = address_of(&segment, &chunk->threads[i].thread);
    }
    TtCatalog *catalog = tt_catalog_new(&options, geteuid());
    TtLedger ledger;
    tt_ledger_init(&ledger, &segment, catalog);
    add_image(&ledger, chunk);
    for (size_t i = 0; i < size / sizeof(Change); i++)
        apply(&ledger, chunk, ((const Change *)data)[i]);
    g_autoptr(TtSession) session = tt_builder_finish(tt_ledger_read(&ledger));
    save_and_open(session);
    tt_ledger_clear(&ledger);
    tt_catalog_free(catalog);
    tt_segment_clear(&segment);
    return 0;
}
