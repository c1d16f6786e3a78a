#include "tiles.cuh"

#include <cfloat>

namespace tinyattn
{

// One pass over the keys: what was summed so far is rescaled whenever the maximum rises.
template <typename T> __global__ void attention_forward(Problem p)
{
    __shared__ Tile<WARPS> q;
    __shared__ Tile<LANES> k, v;
    const int query = blockIdx.y * WARPS + threadIdx.y;
    float maximum = -FLT_MAX, sum = 0;
    Row out;

    load<T>(q, p.q, p, blockIdx.y * WARPS);
    for (int first = 0; first < keys_end(p); first += LANES) {
        load<T>(k, p.k, p, first);
        load<T>(v, p.v, p, first);
        __syncthreads();
        const bool seen = sees(p, query, first + threadIdx.x);
        const float score = seen ? dot(q, k, p.dim) * p.scale : -FLT_MAX;
        const float new_maximum = fmaxf(maximum, warp_max(score));
        const float weight = seen ? expf(score - new_maximum) : 0.0f;
        const float rescale = expf(maximum - new_maximum);
        sum = sum * rescale + warp_sum(weight);
        out.scale(rescale);
        out.add(v, weight, p.dim);
        maximum = new_maximum;
        __syncthreads();
    }
    out.scale(1 / sum);
    out.store<T>(p.out, p, query);
    if (query < p.length && threadIdx.x == 0) {
        p.log_sums[row_index(p, query)] = maximum + logf(sum);
    }
}

cudaError_t launch_forward(const Problem &p, cudaStream_t stream)
{
    auto kernel = p.bfloat16 ? attention_forward<__nv_bfloat16> : attention_forward<__half>;

    kernel<<<grid_shape(p), block_shape(), 0, stream>>>(p);
    return cudaGetLastError();
}

} // namespace tinyattn
