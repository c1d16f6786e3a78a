#include "binary/driver_parts.h"

#include <string.h>

#define PREFIX "libnv"

enum {
    BLOCK = 256 * 1024,
    LONGEST_NAME = 32,
};

static const char *const parts[] = {"libnvcuvid.so.1", "libnvidia-encode.so.1",
                                    "libnvidia-fbc.so.1", "libnvidia-opticalflow.so.1",
                                    "libnvoptix.so.1"};

/* A NUL follows the block. */
static void search_block(const char *block, size_t size, GPtrArray *names)
{
    for (const char *at = block; (at = memchr(at, *PREFIX, size - (size_t)(at - block))); at++) {
        for (size_t i = 0; strncmp(at, PREFIX, strlen(PREFIX)) == 0 && i < G_N_ELEMENTS(parts);
             i++) {
            if (strcmp(at, parts[i]) == 0 && !g_ptr_array_find(names, parts[i], NULL)) {
                g_ptr_array_add(names, (char *)parts[i]);
            }
        }
    }
}

void driver_parts_read(const ElfFile *elf, const ElfSection *constants, GPtrArray *names)
{
    g_autofree char *block = g_malloc(BLOCK + LONGEST_NAME + 1);

    for (guint64 done = 0; done < constants->size; done += BLOCK) {
        size_t size = (size_t)MIN(constants->size - done, BLOCK + LONGEST_NAME);
        if (!bytes_read(elf->bytes, constants->offset + done, block, size)) {
            return;
        }
        block[size] = '\0';
        search_block(block, size, names);
    }
}
