/* What fits with what: GPUs, CUDA toolkits and torch releases. The facts are in compatibility.yml.
 * A lookup gives NULL or 0 for what the data lacks. What it returns belongs to the Compat. */
#pragma once

#include "compat/platform.h"
#include "compat/targets.h"
#include "compat/version.h"

typedef struct Compat Compat;

/* The built-in data, extended by compatibility.yml in the user's wheelmatrix configuration folder,
 * by the file in $WHEELMATRIX_COMPATIBILITY and by `extra` (may be NULL), in that order.
 * Where there is a recipe, use recipe->compat. */
Compat *compat_load(const char *extra, GError **error);
void compat_free(Compat *compat);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compat, compat_free)

/* 89 for "RTX 4090", "NVIDIA GeForce RTX 4090", "Ada", "8.9" or "sm_89". Sets a usage error for
 * a name that is unknown or ambiguous. */
int compat_gpu_sm(const Compat *compat, const char *name, GError **error);
/* Takes numbers and GPU names, as in "sm_90a RTX 4090, 80+PTX". */
Targets *targets_parse(const char *text, const Compat *compat, GError **error);
/* The best-known GPUs of an SM, for people: "RTX 40, L4, L40S". */
const char *compat_gpu_names(const Compat *compat, int sm);
/* Every SM that has GPUs, as int, ascending. */
const GArray *compat_gpu_sms(const Compat *compat);

/* From the built-in data alone, so that arch_runs_on needs no Compat. */
bool compat_is_jetson(int sm);

/* PTX ISA 7.x came with CUDA 11, 8.x with CUDA 12 and 9.x with CUDA 13. */
#define CUDA_MAJOR_OVER_ISA 4

typedef struct {
    char *version;             /* 12.8 */
    GStrv targets;             /* as arch_number writes them: "90", "90a" */
    char *sass_driver;         /* the oldest Linux driver that runs its SASS */
    char *sass_driver_windows; /* the same on Windows */
    char *ptx_driver;          /* the oldest Linux driver that compiles its PTX */
    char *redistrib;           /* the last label of NVIDIA's archives, 12.8.2, or NULL */
} CudaRelease;

/* The version is "12.8" or "12.8.1". */
const CudaRelease *compat_cuda(const Compat *compat, const char *version);
/* CudaRelease, ascending. */
const GPtrArray *compat_cuda_releases(const Compat *compat);
bool compat_cuda_targets(const CudaRelease *cuda, Arch arch);
/* Those of the targets that it has. Where PTX is lost, the newest plain target that is left gets
 * it. */
Targets *compat_cuda_trim(const CudaRelease *cuda, const Targets *targets);
/* The first release that writes this PTX ISA (87 for 8.7) or a later one, else the newest. */
const CudaRelease *compat_cuda_for_ptx(const Compat *compat, int isa);
/* The oldest Linux driver that reads device code compressed with "zstd"; NULL for "lz4". */
const char *compat_compression_driver(const Compat *compat, const char *method);

/* The floor of current torch releases, and so the one to build for. */
#define USUAL_GLIBC "2.28"

/* One CUDA variant of a torch release on one OS. */
typedef struct {
    char *os;
    char *cuda;
    bool on_pypi; /* PyPI's torch for this OS is this variant */
    bool cxx11_abi;
    char *glibc;   /* NULL on Windows */
    int lowest_sm; /* torch's own kernels run on nothing older; 0: as the toolkit */
} TorchVariant;

typedef struct {
    char *version;
    GStrv python; /* 3.13, 3.13t */
    GStrv linux_only_python;
    GStrv index_only_python; /* PyPI lacks their wheels, and torch's own index has them */
    GPtrArray *variants;     /* TorchVariant */
} TorchRelease;

/* The version is "2.11" or "2.11.0". A patch release without an entry takes its series'. */
const TorchRelease *compat_torch(const Compat *compat, const char *version);
/* TorchRelease, ascending. */
const GPtrArray *compat_torch_releases(const Compat *compat);
/* Takes a NULL release. */
const TorchVariant *compat_torch_variant(const TorchRelease *torch, const char *os,
                                         const char *cuda);
bool compat_torch_has_python(const TorchRelease *torch, const char *os, const char *python);
/* The oldest release that has a stable ABI. */
const char *compat_first_stable_torch(const Compat *compat);
bool compat_torch_needs_cxx20(const Compat *compat, const char *version);
