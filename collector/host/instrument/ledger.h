// All that a recording has measured: the images in shared memory, and the sum of those that ended
// and were cleared away. It serves one thread at a time.
#pragma once

#include "collector/host/instrument/tally.h"

typedef struct {
    TtSegment *segment;
    TtCatalog *catalog;
    GPtrArray *images;
    TtTally *cleared;
    gboolean damaged; // Some record made no sense.
} TtLedger;

void tt_ledger_init(TtLedger *ledger, TtSegment *segment, TtCatalog *catalog);
void tt_ledger_clear(TtLedger *ledger);

// Sums the images that ended a while ago, and gives their shared memory back.
void tt_ledger_clear_away(TtLedger *ledger);

// Keeps later pauses from applying to the images that have ended.
void tt_ledger_note_pause(TtLedger *ledger);

// Notes the CPU time of all running threads.
void tt_ledger_note_usage(TtLedger *ledger);

void tt_ledger_reset(TtLedger *ledger);

// Everything up to now, for the caller to complete and finish.
TtBuilder *tt_ledger_read(TtLedger *ledger);
