// The processes and threads that a source has reported, with their address spaces and accounts.
//
// Rows of the session are made only when there is time to put in them.
#pragma once

#include "collector/host/sample/sampler-types.h"
#include "collector/host/sample/stacks/address-space.h"
#include "collector/host/sample/thread-account.h"

typedef struct TtProcessSet TtProcessSet;

// Both must outlive it.
TtProcessSet *tt_process_set_new(const TtSamplerHost *host, TtModuleSet *modules,
                                 TtSampleTotals *totals);
void tt_process_set_free(TtProcessSet *set);

// For the events that hold no stack and concern a process. The first is about the program itself.
void tt_process_set_handle(TtProcessSet *set, const TtSourceEvent *event);

// Those of the event's thread and process, which are added if they are new.
TtThreadAccount *tt_process_set_account(TtProcessSet *set, const TtSourceEvent *event);
TtAddressSpace *tt_process_set_space(TtProcessSet *set, const TtSourceEvent *event);

// Brings the waits that are under way into the totals.
void tt_process_set_catch_up(TtProcessSet *set);

// Forgets all rows, and the time that is not in the totals yet.
void tt_process_set_reset(TtProcessSet *set);

// Adds the rows, and a warning about a process that could not be sampled.
void tt_process_set_build(TtProcessSet *set, TtBuilder *builder, int status);
