// Each warp owns one row of the result. The other side passes through shared memory in tiles,
// with one row of a tile for each lane.
#pragma once

#include "attention.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace tinyattn
{

constexpr int LANES = 32;
constexpr int WARPS = 8;
constexpr unsigned ALL_LANES = 0xffffffff;

// The odd width puts the lanes' rows into different banks.
template <int Rows> using Tile = float[Rows][MAX_DIM + 1];

inline dim3 block_shape()
{
    return dim3(LANES, WARPS);
}

inline dim3 grid_shape(const Problem &p)
{
    return dim3(p.slices, (p.length + WARPS - 1) / WARPS);
}

__device__ inline float widen(__half x)
{
    return __half2float(x);
}

__device__ inline float widen(__nv_bfloat16 x)
{
    return __bfloat162float(x);
}

__device__ inline void narrow(float x, __half &to)
{
    to = __float2half(x);
}

__device__ inline void narrow(float x, __nv_bfloat16 &to)
{
    to = __float2bfloat16(x);
}

// Counts rows from the start of the tensor, for a row of this block's slice.
__device__ inline size_t row_index(const Problem &p, int row)
{
    return size_t(blockIdx.x) * p.length + row;
}

// Where the keys that this block's queries can see end.
__device__ inline int keys_end(const Problem &p)
{
    return p.causal ? min(p.length, int(blockIdx.y + 1) * WARPS) : p.length;
}

__device__ inline bool sees(const Problem &p, int query, int key)
{
    return query < p.length && key < p.length && (!p.causal || key <= query);
}

// Rows past the end read as zero.
template <typename T, int Rows>
__device__ void load(Tile<Rows> &tile, const void *tensor, const Problem &p, int first)
{
#pragma unroll 1
    for (int row = threadIdx.y; row < Rows; row += WARPS) {
        const T *from = static_cast<const T *>(tensor) + row_index(p, first + row) * p.dim;
#pragma unroll 1
        for (int column = threadIdx.x; column < p.dim; column += LANES) {
            tile[row][column] = first + row < p.length ? widen(from[column]) : 0.0f;
        }
    }
}

// The warp's own row times the lane's row of a tile.
__device__ inline float dot(const Tile<WARPS> &own, const Tile<LANES> &tile, int dim)
{
    float sum = 0;
    for (int column = 0; column < dim; column++) {
        sum += own[threadIdx.y][column] * tile[threadIdx.x][column];
    }
    return sum;
}

__device__ inline float warp_sum(float x)
{
    for (int step = LANES / 2; step; step /= 2) {
        x += __shfl_xor_sync(ALL_LANES, x, step);
    }
    return x;
}

__device__ inline float warp_max(float x)
{
    for (int step = LANES / 2; step; step /= 2) {
        x = fmaxf(x, __shfl_xor_sync(ALL_LANES, x, step));
    }
    return x;
}

// A row of the result, spread over the registers of a warp.
struct Row {
    static constexpr int PARTS = MAX_DIM / LANES;
    float part[PARTS] = {};

    __device__ void scale(float factor)
    {
        for (float &x : part) {
            x *= factor;
        }
    }

    // Adds each row of the tile, times the weight that its lane gives.
    __device__ void add(const Tile<LANES> &tile, float weight, int dim)
    {
#pragma unroll 1
        for (int row = 0; row < LANES; row++) {
            float factor = __shfl_sync(ALL_LANES, weight, row);
            for (int i = 0; i < PARTS; i++) {
                int column = i * LANES + threadIdx.x;
                part[i] += column < dim ? factor * tile[row][column] : 0.0f;
            }
        }
    }

    template <typename T> __device__ void store(void *tensor, const Problem &p, int row) const
    {
        for (int i = 0; i < PARTS; i++) {
            int column = i * LANES + threadIdx.x;
            if (row < p.length && column < p.dim) {
                narrow(part[i], static_cast<T *>(tensor)[row_index(p, row) * p.dim + column]);
            }
        }
    }
};

} // namespace tinyattn
