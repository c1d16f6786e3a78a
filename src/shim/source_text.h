/* Reads C++ source as words, without compiling it. */
#pragma once

#include "protocol/shim_config.h"

/* The file of a stable name. Empty for one that cannot be read, and as good as empty for one that
 * is no text. */
char *source_text_read_whole(const ShimConfig *config, const char *name);
/* With spaces in the place of its comments. */
char *source_text_read(const ShimConfig *config, const char *name);
/* The same for a text, in place. */
char *source_text_blank_comments(char *text);
/* The length of the next name or number at or after *at, which moves to its start. 0 at the end. */
size_t source_text_next_word(const char **at);
