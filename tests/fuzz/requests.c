// Fuzzes the host's answers to the questions that the runtime leaves in shared memory. The input is
// a list of them. They name no process, segment or file but the fuzzer's own and its idle child's.
#include "collector/host/instrument/housekeeper.h"
#include "collector/host/instrument/rpc-replies.h"
#include "collector/host/instrument/rpc-server.h"
#include "collector/host/process/mappings.h"
#include "tests/fuzz/exercise.h"

#include <sys/socket.h>
#include <unistd.h>

typedef struct __attribute__((packed)) {
    uint8_t kind, serial;
    uint8_t foreign : 1, names_program : 1, unterminated : 1;
    uint8_t in_mapping : 1; // `address` chooses one of the child's mappings,
    uint8_t in_module : 1;  // or a module and a small address in it.
    uint64_t address;
    int64_t value;
    char text[13];
} Question;

// What lasts from one input to the next, since making it would take most of the time.
typedef struct {
    TtInstrument *instrument; // Its threads are stopped.
    GPid child;
    GArray *mappings;
} Host;

static GPid start_child(void) {
    int ends[2];
    char byte;
    GPid child;
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), ==, 0);
    g_assert_true(g_spawn_async_with_fds(NULL, (char *[]){(char *)g_getenv("FUZZ_IDLE"), NULL},
                                         NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child,
                                         ends[1], -1, -1, NULL));
    close(ends[1]);
    g_assert_cmpint(read(ends[0], &byte, 1), ==, 1);
    return child;
}

static Host *host_new(void) {
    Host *host = g_new(Host, 1);
    TtRecordOptions options = {.clock = "wall",
                               .max_paths = 1,
                               .time_every_call = TRUE,
                               .exclude = (char *[]){"m*", NULL},
                               .include_modules = (char *[]){"absent", NULL},
                               .exclude_modules = (char *[]){"work", NULL}};
    host->child = start_child();
    host->mappings = tt_mappings_read(host->child);
    host->instrument = tt_instrument_new(sizeof(TtInstrument), &options, geteuid(), NULL);
    tt_rpc_server_stop(host->instrument->service);
    g_clear_pointer(&host->instrument->housekeeper, tt_housekeeper_stop);
    tt_ticker_stop(host->instrument->ticker);
    return host;
}

static void start_afresh(TtInstrument *instrument) {
    tt_ticker_stop(instrument->ticker);
    tt_snapshot_reader_clear(&instrument->reader);
    tt_module_registry_free(instrument->registry);
    instrument->registry = tt_module_registry_new(&instrument->base.options, instrument->user);
    tt_snapshot_reader_init(&instrument->reader, &instrument->segment, instrument->registry, TRUE);
    g_ptr_array_set_size(instrument->warnings, 0);
    g_hash_table_remove_all(instrument->programs);
}

static guint64 address_of(const Host *host, Question question) {
    if (question.in_mapping)
        return g_array_index(host->mappings, TtMapping, question.address % host->mappings->len)
            .start;
    if (question.in_module)
        return tt_place((guint16)((question.address >> 16) % 8 - 1), question.address % 4096);
    return question.address;
}

static void fill(const Host *host, TtRequest *request, Question question) {
    *request = (TtRequest){
        .pid = question.foreign ? -1 : host->child,
        .kind = question.kind % (TT_REQUEST_KINDS + 1),
        .serial = question.serial,
        .address = address_of(host, question),
        .value = question.value,
    };
    if (request->kind == TT_REQUEST_FOLLOW && question.value > 0 && question.value <= G_MAXINT)
        request->value = host->child;
    if (request->kind == TT_REQUEST_CREATOR)
        request->value = question.value < 0 ? -1 : host->instrument->segment.id;
    if (question.unterminated)
        memset(request->text, question.text[0] == '/' ? '.' : question.text[0], TT_TEXT_SIZE);
    else if (question.names_program)
        g_strlcpy(request->text, g_getenv(question.serial % 2 ? "FUZZ_SYMBOLS" : "FUZZ_IDLE"),
                  TT_TEXT_SIZE);
    else
        g_strdelimit(memcpy(request->text, question.text, sizeof question.text), "/", '.');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Host *host;
    host = host ? host : host_new();
    TtInstrument *instrument = host->instrument;
    g_autoptr(TtBuilder) names = tt_builder_new(TT_UNIT_NS);
    for (size_t i = 0; i < size / sizeof(Question); i++) {
        TtRequest request;
        fill(host, &request, ((const Question *)data)[i]);
        tt_rpc_reply(instrument, &request);
        g_assert_nonnull(memchr(request.text, '\0', sizeof request.text));
        // Any place may also turn up as a function in the records.
        if (request.kind == TT_REQUEST_FILTER)
            tt_module_registry_add_function(instrument->registry, names, request.address);
    }
    g_autoptr(TtSession) session = tt_recording_snapshot(&instrument->base);
    exercise(session, UINT8_MAX);
    start_afresh(instrument);
    return 0;
}
