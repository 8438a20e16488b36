// Fuzzes the host's answers to the questions that the runtime leaves in shared memory. The input is
// a list of them. They name no process, segment or file but the fuzzer's own.
#include "collector/host/instrument/instrument.h"
#include "tests/fuzz/exercise.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct __attribute__((packed)) {
    uint8_t kind, serial;
    uint8_t foreign : 1, names_program : 1, unterminated : 1;
    uint64_t address;
    int64_t value;
    char text[13];
} Question;

static void fill(const TtSegment *segment, TtRequest *request, Question question) {
    *request = (TtRequest){
        .pid = question.foreign ? -1 : getpid(),
        .kind = question.kind,
        .serial = question.serial,
        .address = question.address,
        .value = question.value,
    };
    if (question.kind == TT_REQUEST_FOLLOW && question.value > 0 && question.value <= G_MAXINT)
        request->value = getpid();
    if (question.kind == TT_REQUEST_CREATOR)
        request->value = question.value < 0 ? -1 : segment->id;
    // Planning patches for the fuzzer itself takes seconds; the target "elf" does it for small
    // files.
    if (question.kind == TT_REQUEST_MODULE)
        request->pid = -1;
    if (question.unterminated)
        memset(request->text, question.text[0] == '/' ? '.' : question.text[0], TT_TEXT_SIZE);
    else if (question.names_program)
        g_strlcpy(request->text, g_getenv("FUZZ_SYMBOLS"), TT_TEXT_SIZE);
    else
        g_strdelimit(memcpy(request->text, question.text, sizeof question.text), "/", '.');
}

static void ask(TtHeader *header, TtRequest *request) {
    __atomic_store_n(&request->stage, TT_REQUEST_ASKED, __ATOMIC_RELEASE);
    __atomic_add_fetch(&header->doorbell, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &header->doorbell, FUTEX_WAKE, 1);
    while (__atomic_load_n(&request->stage, __ATOMIC_ACQUIRE) == TT_REQUEST_ASKED)
        syscall(SYS_futex, &request->stage, FUTEX_WAIT, TT_REQUEST_ASKED, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    TtRecordOptions options = {.clock = "wall", .max_paths = 1, .exclude = (char *[]){"m*", NULL}};
    TtInstrument *host = tt_instrument_new(sizeof *host, &options, geteuid(), &error);
    g_assert_no_error(error);
    g_autoptr(TtRecording) recording = &host->base;
    for (size_t i = 0; i < size / sizeof(Question); i++) {
        TtRequest *request = &host->segment.header->requests[i % TT_REQUESTS];
        fill(&host->segment, request, ((const Question *)data)[i]);
        ask(host->segment.header, request);
    }
    g_assert_true(tt_recording_finish(recording, NULL));
    g_autoptr(TtSession) session = tt_recording_snapshot(recording);
    exercise(session, UINT8_MAX);
    return 0;
}
