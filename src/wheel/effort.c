#include "wheel/effort.h"

#include "wheel/limits.h"

/* What the allocator and a list take for each name. */
#define NAME_OVERHEAD 64

guint64 effort_expansion(guint64 wheel_size)
{
    guint64 size = MIN(wheel_size, WHEEL_UNPACKED_LIMIT) * WHEEL_EXPANSION_LIMIT;

    return CLAMP(size, WHEEL_FREE_EXPANSION, WHEEL_UNPACKED_LIMIT);
}

bool effort_within_limits(const Effort *effort, GError **error)
{
    if (effort->kept > LIBRARY_NAMES_LIMIT) {
        return fail(error, STATUS_REJECTED,
                    "the names of its symbols and kernels take more than the limit of %d MiB",
                    (int)(LIBRARY_NAMES_LIMIT / MIB));
    }
    if (effort->read > effort_expansion(effort->wheel_size)) {
        g_autofree char *limit = size_format((gint64)effort_expansion(effort->wheel_size));
        return fail(error, STATUS_REJECTED,
                    "its device code and symbols unpack to more than the limit of %s for a wheel "
                    "of this size",
                    limit);
    }
    return true;
}

bool effort_read(Effort *effort, guint64 size, GError **error)
{
    effort->read += size;
    return effort_within_limits(effort, error);
}

bool effort_keep(Effort *effort, guint64 size, GError **error)
{
    effort->kept += size + NAME_OVERHEAD;
    return effort_within_limits(effort, error);
}

bool effort_keep_name(Effort *effort, const char *name, GPtrArray *names, GError **error)
{
    g_ptr_array_add(names, g_strdup(name));
    return effort_keep(effort, strlen(name), error);
}
