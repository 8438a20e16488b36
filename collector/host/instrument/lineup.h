// Gives the processes and threads of a recording their rows in a session.
#pragma once

#include "collector/host/instrument/thread-copy.h"
#include "data/builder.h"

typedef struct TtLineup TtLineup;

TtLineup *tt_lineup_new(void);
TtLineup *tt_lineup_copy(const TtLineup *lineup);
void tt_lineup_free(TtLineup *lineup);

// The row of a thread that belongs to `image`, whose process gets a row if it has none. Past the
// first 64 processes, ended ones that ran the same program share their rows.
TtId tt_lineup_add(TtLineup *lineup, TtBuilder *builder, const TtImage *image, gboolean ended,
                   const TtThreadCopy *thread);

// Sets each process's parent, once all have rows.
void tt_lineup_link(const TtLineup *lineup, TtBuilder *builder);
