/* The limits on a wheel that docs/limits.md states. */
#pragma once

#include "base/text.h"

#define WHEEL_NAME_LIMIT 255
#define WHEEL_MEMBER_LIMIT 200000
#define WHEEL_LIBRARY_LIMIT 10000
#define WHEEL_DIRECTORY_LIMIT (32 * MIB)
#define WHEEL_UNPACKED_LIMIT (64 * GIB)
/* Any wheel may unpack to this much, and a larger one to so many times its size. */
#define WHEEL_FREE_EXPANSION GIB
#define WHEEL_EXPANSION_LIMIT 100

#define METADATA_LIMIT (16 * MIB)
#define METADATA_HEADERS_LIMIT MIB
#define TORCH_SPECIFIER_LIMIT 1000
#define RECORD_FILE_LIMIT (64 * MIB)
#define SMALL_INFO_LIMIT MIB

#define LIBRARY_TABLE_LIMIT (128 * MIB)
#define LIBRARY_NAMES_LIMIT (128 * MIB)
#define DEVICE_IMAGE_LIMIT (256 * MIB)
#define FATBIN_IMAGE_COUNT_LIMIT 256
#define TARGET_SET_LIMIT 256

/* GitHub takes only smaller files. */
#define RELEASE_ASSET_LIMIT (2 * GIB)
