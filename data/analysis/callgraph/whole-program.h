// Chooses the functions that outline a whole program, and joins them over those left out.
#pragma once

#include "data/analysis/callgraph/pruner.h"

void tt_prune_whole_program(TtPruner *pruner);
