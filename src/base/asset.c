#include "base/asset.h"

#include <glib.h>

const char *asset_text(const char *name)
{
    const Asset *asset = asset_table;

    while (asset->name && !g_str_equal(asset->name, name)) {
        asset++;
    }
    g_assert(asset->name);
    return asset->text;
}
