/* The driver's libraries for video and ray tracing. Programs open them by name and never link them,
 * and a container has them only on request. */
#pragma once

#include "binary/elffile.h"

/* Adds to `names` each that a section of constants holds as a string. They are static. */
void driver_parts_read(const ElfFile *elf, const ElfSection *constants, GPtrArray *names);
