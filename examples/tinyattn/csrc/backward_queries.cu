#include "tiles.cuh"

namespace tinyattn
{

template <typename T> __global__ void row_dots(Problem p, Gradients grad)
{
    const int query = blockIdx.y * WARPS + threadIdx.y;
    if (query >= p.length) {
        return;
    }
    const T *out = static_cast<const T *>(p.out) + row_index(p, query) * p.dim;
    const T *grad_out = static_cast<const T *>(grad.out) + row_index(p, query) * p.dim;
    float sum = 0;

    for (int column = threadIdx.x; column < p.dim; column += LANES) {
        sum += widen(out[column]) * widen(grad_out[column]);
    }
    sum = warp_sum(sum);
    if (threadIdx.x == 0) {
        grad.row_dots[row_index(p, query)] = sum;
    }
}

// Computes the weights again from log_sums, a tile of keys at a time.
template <typename T> __global__ void attention_backward_queries(Problem p, Gradients grad)
{
    __shared__ Tile<WARPS> q, grad_out;
    __shared__ Tile<LANES> k, v;
    const int query = blockIdx.y * WARPS + threadIdx.y;
    Row grad_q;

    load<T>(q, p.q, p, blockIdx.y * WARPS);
    load<T>(grad_out, grad.out, p, blockIdx.y * WARPS);
    for (int first = 0; first < keys_end(p); first += LANES) {
        load<T>(k, p.k, p, first);
        load<T>(v, p.v, p, first);
        __syncthreads();
        float grad_score = 0;
        if (sees(p, query, first + threadIdx.x)) {
            const size_t row = row_index(p, query);
            const float weight = expf(dot(q, k, p.dim) * p.scale - p.log_sums[row]);
            grad_score = weight * (dot(grad_out, v, p.dim) - grad.row_dots[row]);
        }
        grad_q.add(k, grad_score * p.scale, p.dim);
        __syncthreads();
    }
    grad_q.store<T>(grad.q, p, query);
}

template <typename T>
static cudaError_t launch(const Problem &p, const Gradients &grad, cudaStream_t stream)
{
    row_dots<T><<<grid_shape(p), block_shape(), 0, stream>>>(p, grad);
    attention_backward_queries<T><<<grid_shape(p), block_shape(), 0, stream>>>(p, grad);
    return cudaGetLastError();
}

cudaError_t launch_backward_queries(const Problem &p, const Gradients &grad, cudaStream_t stream)
{
    return p.bfloat16 ? launch<__nv_bfloat16>(p, grad, stream) : launch<__half>(p, grad, stream);
}

} // namespace tinyattn
