// Measures what the hooks cost on this processor, in the process that they will run in.
#pragma once

// Fills in the header's costs. It takes about a millisecond. The two are an empty function as it is
// once patched, with its return and with a stub; each is NULL if there will be no such calls.
void tt_calibrate(void (*patched)(void), void (*stubbed)(void));
