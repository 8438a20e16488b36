// Reads the accounts again and again, so that a range of the run has its own allocations.
//
// When there are too many readings, neighbours are summed: every figure stays exact, and only the
// moments between which it is known grow fewer.
#pragma once

#include "collector/host/ipc/image.h"
#include "collector/protocol/heap.h"
#include "data/model/session.h"

typedef struct TtHeapHistory TtHeapHistory;

// What readings are filed under: an account, or after its process the row that it was summed into.
// The caller sets both fields.
typedef struct TtHeapSource {
    struct TtHeapSource *heir; // That of the row that it was last summed into, or NULL.
    TtId allocation;           // Of such a row, in the session that is being built.
} TtHeapSource;

// `segment` must outlive it.
TtHeapHistory *tt_heap_history_new(const TtSegment *segment);
void tt_heap_history_free(TtHeapHistory *history);

// Notes what has changed in an image's heap. Times are nanoseconds since the last reset.
void tt_heap_history_read(TtHeapHistory *history, const TtImage *image, const TtSharedHeap *heap,
                          gint64 time);

// For the address that the image has it at. NULL if no reading has met the account.
TtHeapSource *tt_heap_history_source(const TtHeapHistory *history, const TtImage *image,
                                     const TtHeapAccount *account);

// Files the image's readings under their sources' heirs, and forgets it.
void tt_heap_history_retire(TtHeapHistory *history, const TtImage *image);

// Each reading goes to the `allocation` of its source's heir. Accounts then have none again.
void tt_heap_history_write(const TtHeapHistory *history, TtSession *draft);
