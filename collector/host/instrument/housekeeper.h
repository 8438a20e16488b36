// The host's thread that takes the timeline's readings and clears away ended processes.
#pragma once

#include "collector/host/instrument/instrument.h"

TtHousekeeper *tt_housekeeper_start(TtInstrument *instrument);
void tt_housekeeper_stop(TtHousekeeper *keeper);
