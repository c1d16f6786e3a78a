/* ELF files, through libelf. */
#pragma once

#include "wheel/library.h"

#include <gelf.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* libelf wants this before any other call. */
void elf_prepare(void);
/* A string from the table that a section links to; "" when it lies outside. */
const char *elf_text(Elf *elf, const GElf_Shdr *section, size_t offset);

/* Fills in a new Library. */
bool elf_read(FILE *file, Library *library, GError **error);
