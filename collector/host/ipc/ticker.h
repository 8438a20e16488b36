// The host's thread that notices when processes end, and passes ticks and pauses on to their
// threads.
#pragma once

#include "collector/host/ipc/image.h"
#include "collector/host/ipc/segment.h"

typedef struct TtTicker TtTicker;

TtTicker *tt_ticker_new(TtSegment *segment);

// Stops the thread, and ends every image that still runs.
void tt_ticker_stop(TtTicker *ticker);
void tt_ticker_free(TtTicker *ticker);

// Follows `image` until its process ends. An earlier image of that process ends now.
void tt_ticker_add_image(TtTicker *ticker, TtImage *image);

// Keeps the recording going while this process lives, with or without the runtime in it.
void tt_ticker_follow(TtTicker *ticker, GPid pid);

gboolean tt_ticker_follows_any(TtTicker *ticker);

// Passes a change of the header's `pause` on to all threads now.
void tt_ticker_tick(TtTicker *ticker);
