#include "tiles.cuh"

namespace tinyattn
{

// Here a warp owns a key and the queries pass by, so no two warps add to one row.
template <typename T> __global__ void attention_backward_keys(Problem p, Gradients grad)
{
    __shared__ Tile<WARPS> k, v;
    __shared__ Tile<LANES> q, grad_out;
    const int key = blockIdx.y * WARPS + threadIdx.y;
    Row grad_k, grad_v;

    load<T>(k, p.k, p, blockIdx.y * WARPS);
    load<T>(v, p.v, p, blockIdx.y * WARPS);
    for (int first = p.causal ? blockIdx.y * WARPS : 0; first < p.length; first += LANES) {
        load<T>(q, p.q, p, first);
        load<T>(grad_out, grad.out, p, first);
        __syncthreads();
        const int query = first + threadIdx.x;
        float weight = 0, grad_score = 0;
        if (sees(p, query, key)) {
            const size_t row = row_index(p, query);
            weight = expf(dot(k, q, p.dim) * p.scale - p.log_sums[row]);
            grad_score = weight * (dot(v, grad_out, p.dim) - grad.row_dots[row]);
        }
        grad_k.add(q, grad_score * p.scale, p.dim);
        grad_v.add(grad_out, weight, p.dim);
        __syncthreads();
    }
    grad_k.store<T>(grad.k, p, key);
    grad_v.store<T>(grad.v, p, key);
}

cudaError_t launch_backward_keys(const Problem &p, const Gradients &grad, cudaStream_t stream)
{
    auto kernel =
        p.bfloat16 ? attention_backward_keys<__nv_bfloat16> : attention_backward_keys<__half>;

    kernel<<<grid_shape(p), block_shape(), 0, stream>>>(p, grad);
    return cudaGetLastError();
}

} // namespace tinyattn
