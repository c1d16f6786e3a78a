/* Windows hands a child one line of text where other systems hand it a vector. */
#pragma once

#include "base/error.h"

/* The line that CommandLineToArgvW and the C library turn back into argv. */
char *command_line_for_program(const char *const *argv, GError **error);
/* The line that makes the shell, cmd.exe, call the batch file argv[0]. With `then`, the file prints
 * to standard error alone, and that command follows if it succeeds. */
char *command_line_for_batch(const char *shell, const char *const *argv, const char *const *then,
                             GError **error);
