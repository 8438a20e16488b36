// Follows the dynamic loader: tells the host of each module, and applies the plan that it answers.
//
// It hears of a module before its constructors run. It waits for the host under the loader's main
// lock, which fork() resets, and never under that of dl_iterate_phdr(), so a child that is forked
// meanwhile can load libraries. A module in a dlmopen() namespace is patched even if it has hooks,
// because those lead to that namespace's C library.
#pragma once

// Forgets what it knew, introduces all modules, and from then on those that come.
void tt_modules_start(void);

// As the process exits, tells the host if there may have been modules that it never heard of.
void tt_modules_finish(void);
