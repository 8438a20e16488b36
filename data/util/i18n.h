// Sets up the user's language, for both of Ticktree's programs.
#pragma once

// Call it first in main(). It finds the catalogues in the build folder or under any prefix.
void tt_i18n_init(void);
