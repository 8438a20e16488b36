// Hands a source's events to a thread of their own, so that the source never waits for symbols.
#pragma once

#include "collector/host/sample/event.h"

typedef struct TtEventQueue TtEventQueue;
typedef void (*TtEventHandler)(const TtSourceEvent *event, gpointer data);

TtEventQueue *tt_event_queue_new(TtEventHandler handler, gpointer data);

// Until this is called, events only wait.
void tt_event_queue_start(TtEventQueue *queue);

// Returns once every event has been handled, or at once if it was never started.
void tt_event_queue_free(TtEventQueue *queue);

// Takes what the event points to. Only one thread at a time may call it.
void tt_event_queue_push(TtEventQueue *queue, const TtSourceEvent *event);
