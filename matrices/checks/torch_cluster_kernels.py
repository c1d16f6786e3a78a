"""Holds torch-cluster's kernels against tables of distances and edges in float64.

Where several answers are right, as with equal distances, the checks compare what those share.
"""

from __future__ import annotations

import torch
import torch_cluster as tc
from wheelmatrix_checks import check, close

DTYPES = {"dtype": ["float32", "float64"]}
NODES = 1100


def points(dtype: str, count: int) -> torch.Tensor:
    """On a grid, so that squared distances are exact in float32."""
    return (torch.randint(1024, [count, 3]) / 1024).to("cuda", getattr(torch, dtype))


def distances(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return (a.double()[..., None, :] - b.double()[..., None, :, :]).square().sum(-1)


@check(kernels=["knn_kernel"], cases=DTYPES)
def nearest_neighbours(dtype: str) -> None:
    x, y = points(dtype, 700), points(dtype, 300)
    table, (rows, columns) = distances(y, x), tc.knn(x, y, 5)
    close(table[rows, columns].view(-1, 5), table.topk(5, largest=False).values, relative=0)


@check(kernels=["nearest_kernel"], cases=DTYPES)
def nearest_centre(dtype: str) -> None:
    x, centres = points(dtype, 300), points(dtype, 1100)
    table = distances(x, centres)
    close(table.gather(1, tc.nearest(x, centres)[:, None])[:, 0], table.amin(1), relative=0)


@check(kernels=["radius_kernel"], cases=DTYPES)
def within_a_radius(dtype: str) -> None:
    x, y = points(dtype, 700), points(dtype, 300)
    near = (distances(y, x) < 0.25**2).double()
    rows, columns = tc.radius(x, y, 0.25, max_num_neighbors=len(x))
    found = torch.zeros_like(near)
    found[rows, columns] = 1
    close(found, near, relative=0)


@check(kernels=["fps_kernel"], cases=DTYPES)
def farthest_points(dtype: str) -> None:
    clouds = points(dtype, 12 * 60).view(12, 60, 3)
    batch = torch.arange(12, device="cuda").repeat_interleave(60)
    chosen = tc.fps(clouds.flatten(0, 1), batch, ratio=0.5, random_start=False).view(12, 30)
    taken = clouds.flatten(0, 1)[chosen]
    # How far each point is from those that were taken before each step.
    gaps = distances(taken[:, :-1], clouds).cummin(1).values
    close(gaps.gather(2, chosen[:, 1:, None] % 60)[..., 0], gaps.amax(2), relative=0)


@check(kernels=["grid_kernel"], cases=DTYPES)
def voxels(dtype: str) -> None:
    x = points(dtype, 1100)
    size = x.new_tensor([1 / 4, 1 / 8, 1 / 2])
    cells = ((x.double() - x.amin(0)) / size).floor()
    width, height, _ = cells.amax(0) + 1
    index = cells[:, 0] + width * (cells[:, 1] + height * cells[:, 2])
    close(tc.grid_cluster(x, size), index, relative=0)


def graph() -> torch.Tensor:
    """The table of an undirected graph without loops, in which each node has a neighbour."""
    edges = (torch.rand(NODES, NODES) < 0.004) | torch.eye(NODES, dtype=torch.bool).roll(1, 0)
    return (edges | edges.T).fill_diagonal_(False).to("cuda")


@check(kernels=["uniform_sampling_kernel"])
def walks_follow_edges() -> None:
    edges, starts = graph(), torch.arange(NODES, device="cuda")
    walks = tc.random_walk(*edges.nonzero().T, starts, 9)
    steps = edges[walks[:, :-1], walks[:, 1:]]
    close(walks[:, 0], starts.double(), relative=0, name="the starts")
    close(steps, torch.ones_like(steps).double(), relative=0, name="the steps")


@check(
    kernels=["colorize_kernel", "*propose_kernel", "*respond_kernel"],
    cases={"weighted": [False, True]},
)
def maximal_matching(weighted: bool) -> None:
    edges = graph()
    rows, columns = edges.nonzero().T
    weights = (rows + columns).float() if weighted else None
    cluster = tc.graclus_cluster(rows, columns, weights, NODES)
    pairs = (cluster[:, None] == cluster).fill_diagonal_(False)
    alone = ~pairs.any(1)
    assert pairs.sum(1).max() == 1, "it is not a matching"
    assert not edges[alone][:, alone].any(), "two neighbours are both unmatched"
    close(pairs, (pairs & edges).double(), relative=0, name="the pairs")
