/* The inside of a Compat, for the files that read it and look things up in it. */
#pragma once

#include "compat/compat.h"

struct Compat {
    GHashTable *gpus;        /* gpu_key of a name -> GArray of its SMs */
    GHashTable *known_as;    /* SM -> text */
    GPtrArray *gpu_names;    /* as written, ending in NULL */
    GArray *sms;             /* int */
    GRegex *gpu_noise;       /* see gpu_key */
    GHashTable *compression; /* method -> driver */
    GHashTable *ptx_isa;     /* CUDA version -> the ISA's, where the usual rule fails */
    char *cxx20_from_torch, *stable_abi_from_torch;
    GPtrArray *cuda, *torch;
};

GRegex *gpu_noise_new(void);
/* A name without case, spacing, brand and edition, which do not change its SM. */
char *gpu_key(const Compat *compat, const char *name);
/* The SMs that a name could mean, or NULL. */
const GArray *gpu_lookup(const Compat *compat, const char *name);
