/* Linux libraries. */
#pragma once

#include "wheel/library.h"

/* Fills in a new Library. */
bool elf_read(const Bytes *bytes, Library *library, Effort *effort, GError **error);
