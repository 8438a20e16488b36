// Spoils one word of its recording, as a stray store might: with "count" the number of calls of
// `leaf`, and otherwise the link from its thread's record to the older ones.
#include "collector/protocol/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CALLS = 12347 };

static volatile int calls;

__attribute__((noipa)) static void leaf(void) {
    calls++;
}

static TtHeader *find_segment(void) {
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps))
        if (strstr(line, "/SYSV"))
            return (TtHeader *)strtoull(line, NULL, 16);
    abort();
}

int main(int argc, char **argv) {
    for (int i = 0; i < CALLS; i++)
        leaf();
    TtHeader *header = find_segment();
    int pid = getpid(), count = argc > 1 && strcmp(argv[1], "count") == 0;
    char *end = (char *)header + (size_t)header->fresh_chunk * TT_CHUNK_SIZE;
    for (char *line = (char *)header + TT_CHUNK_SIZE * (sizeof *header / TT_CHUNK_SIZE + 1);
         line < end; line += TT_CACHE_LINE) {
        TtArc *arc = (TtArc *)line;
        TtSharedThread *thread = (TtSharedThread *)line;
        if (count && arc->calls == CALLS)
            arc->calls = 1ULL << 43;
        if (!count && thread->tid == pid && thread->count == 1)
            thread->older = (TtSharedThread *)TT_CACHE_LINE;
    }
    return 0;
}
