/* Which wheels each channel's index lists. Pure. */
#pragma once

#include "wheelhouse/built_wheel.h"

/* One project's page in one channel. It borrows from the wheels. */
typedef struct {
    const char *channel, *project;
    GPtrArray *wheels; /* BuiltWheel, in the order given; a site may hold them in another channel */
} Listing;

/* Each Listing, by channel and project. A channel lists the wheels that belong to it. Of a project
 * that has none there, it lists those of the nearest channel that suit all of its users: with the
 * same CUDA, but for no torch, for an older torch's stable ABI, or without an SM set. */
GPtrArray *channels_list(const GPtrArray *wheels);
