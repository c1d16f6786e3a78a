#include "compile/cause.h"

#include "base/text.h"

/* Compilers indent the source that they quote, and that may say anything. */
static bool says(const char *output, const char *words)
{
    g_autofree char *pattern = g_strdup_printf("(?i)^(?![ \\t])(.*(?:%s))", words);
    g_autofree char *found = text_match(pattern, output);

    return found != NULL;
}

Cause cause_of(const OsExit *end, const char *output, gint64 free_disk)
{
    if (end->code == 0) {
        return CAUSE_NONE;
    }
    if (free_disk < MIB || says(output, "no space left on device|disk quota exceeded|"
                                        "not enough space on the disk|error LNK1180")) {
        return CAUSE_DISK;
    }
    if (end->ending == OS_KILLED ||
        says(output, "killed signal|signal 9\\b|^killed$|out of memory(?!\")|memory exhausted|"
                     "cannot allocate memory|instance of 'std::bad_alloc|"
                     "memory allocation failure|failed to map segment|"
                     "error (C1002|C1060|C1076|LNK1102)|paging file is too small")) {
        return CAUSE_MEMORY;
    }
    if (end->ending == OS_CRASHED ||
        says(output, "internal (compiler )?error|segmentation fault|died due to signal|"
                     "died with status 0xC0")) {
        return CAUSE_CRASH;
    }
    return CAUSE_SOURCE;
}

const char *cause_name(Cause cause)
{
    static const char *const names[] = {
        [CAUSE_NONE] = "none",
        [CAUSE_SOURCE] = "source error",
        [CAUSE_MEMORY] = "out of memory",
        [CAUSE_CRASH] = "compiler crash",
        [CAUSE_DISK] = "full disk",
        [CAUSE_TIME] = "time limit",
    };

    return names[MIN((size_t)cause, G_N_ELEMENTS(names) - 1)];
}

char *cause_first_error(const char *output)
{
    char *error = text_match("(?i)^((?![ \\t])(?!.*warning).*(?:\\b(?:error|fatal)[ :]|undefined "
                             "reference|relocation).*(?:\\n[ \\t].*){0,6})",
                             output);

    if (!error) {
        size_t length = strlen(output);
        error = g_strdup(output + length - MIN(length, 600));
    }
    error[MIN(strlen(error), 4000)] = '\0';
    return g_strchomp(error);
}
