#include "wheel/quota.h"

#include "wheel/limits.h"

/* What the allocator and a list take for each name. */
#define NAME_OVERHEAD 64

guint64 quota_expansion(guint64 wheel_size)
{
    guint64 size = MIN(wheel_size, WHEEL_UNPACKED_LIMIT) * WHEEL_EXPANSION_LIMIT;

    return CLAMP(size, WHEEL_FREE_EXPANSION, WHEEL_UNPACKED_LIMIT);
}

bool quota_holds(const Quota *quota, GError **error)
{
    if (quota->kept > LIBRARY_NAMES_LIMIT) {
        return fail(error, STATUS_REJECTED,
                    "the names of its symbols and kernels take more than the limit of %d MiB",
                    (int)(LIBRARY_NAMES_LIMIT / MIB));
    }
    if (quota->read > quota_expansion(quota->wheel_size)) {
        g_autofree char *limit = size_format((gint64)quota_expansion(quota->wheel_size));
        return fail(error, STATUS_REJECTED,
                    "its device code and symbols unpack to more than the limit of %s for a wheel "
                    "of this size",
                    limit);
    }
    return true;
}

bool quota_read(Quota *quota, guint64 size, GError **error)
{
    quota->read += size;
    return quota_holds(quota, error);
}

bool quota_keep(Quota *quota, guint64 size, GError **error)
{
    quota->kept += size + NAME_OVERHEAD;
    return quota_holds(quota, error);
}

bool quota_keep_name(Quota *quota, const char *name, GPtrArray *names, GError **error)
{
    g_ptr_array_add(names, g_strdup(name));
    return quota_keep(quota, strlen(name), error);
}
