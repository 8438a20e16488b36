// The program within a process's command.
//
// A command is its words joined by spaces. A word that holds a space or a quotation mark is quoted
// as for a shell, so that the words can be told apart again.
#pragma once

#include "data/model/session.h"

// The command for `argv`, as valid UTF-8.
char *tt_process_command(char *const *argv);

// The first word, with its quotes if it has any; so it is a command too. NULL gives NULL.
char *tt_process_first_word(const char *command);

// The same without the quotes.
char *tt_process_program(const char *command);

// A session's title with no program's arguments in it; NULL if it has no title.
char *tt_process_public_title(const TtInfo *info);
