"""Compares gsplat's rendering with blending every Gaussian at every pixel in float64."""

from __future__ import annotations

from typing import Any

import gsplat
import torch
from torch import Tensor
from torch.nn.functional import normalize
from wheelmatrix_checks import check, close_to, randn

COUNT, WIDTH, HEIGHT, FOCAL = 150, 70, 45, 40.0
BLUR, FAINTEST = 0.3, 1 / 255  # gsplat's defaults
VIEWS = [
    [[1.0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 4], [0, 0, 0, 1]],
    [[0.8, 0, 0.6, 0.3], [0, 1, 0, -0.2], [-0.6, 0, 0.8, 5], [0, 0, 0, 1]],
]
CAMERA = [[FOCAL, 0, WIDTH / 2], [0, FOCAL, HEIGHT / 2], [0, 0, 1]]


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return low + (high - low) * torch.rand(shape, device="cuda")


def covariances(quats: Tensor, scales: Tensor) -> Tensor:
    w, axis = normalize(quats, dim=-1)[:, None].split([1, 3], -1)
    basis = torch.diag_embed(scales)
    twice = 2 * torch.linalg.cross(axis, basis)
    rotated = basis + w * twice + torch.linalg.cross(axis, twice)
    return rotated.mT @ rotated


def project(means: Tensor, covariance: Tensor, view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The centres in pixels, the inverse covariances there, and the depths."""
    seen = means @ view[:3, :3].T + view[:3, 3]
    depths, eye = seen[:, 2:], torch.eye(2).to(means)
    slopes = seen[:, :2] / depths
    jacobian = torch.cat([eye.expand(len(means), 2, 2), -slopes[..., None]], -1)
    jacobian = jacobian * (FOCAL / depths[..., None]) @ view[:3, :3]
    flat = jacobian @ covariance @ jacobian.mT + BLUR * eye
    return FOCAL * slopes + means.new_tensor([WIDTH / 2, HEIGHT / 2]), flat.inverse(), depths[:, 0]


def blend(*scene: Tensor) -> tuple[Tensor, Tensor]:
    means, quats, scales, opacities, colours = scene
    pixels = torch.cartesian_prod(torch.arange(HEIGHT), torch.arange(WIDTH)).flip(1).to(means) + 0.5
    images, covers = [], []
    for view in means.new_tensor(VIEWS):
        centres, conics, depths = project(means, covariances(quats, scales), view)
        offsets, order = pixels[:, None] - centres, depths.argsort()
        alphas = opacities * torch.exp(
            -torch.einsum("pni,nij,pnj->pn", offsets, conics, offsets) / 2
        )
        alphas = (alphas * (alphas >= FAINTEST))[:, order]
        left = (1 - alphas).cumprod(1)
        images.append((alphas * left / (1 - alphas)) @ colours[order])
        covers.append(1 - left[:, -1:])
    shape = (len(VIEWS), HEIGHT, WIDTH, -1)
    return torch.stack(images).view(shape), torch.stack(covers).view(shape)


@check(
    kernels=[
        "projection_ewa_3dgs_*_fwd_kernel",
        "projection_ewa_3dgs_*_bwd_kernel",
        "intersect_tile_kernel",
        "intersect_offset_kernel",
        "rasterize_to_pixels_3dgs_fwd_kernel",
        "rasterize_to_pixels_3dgs_bwd_kernel",
    ],
    cases={"packed": [False, True], "channels": [3, 7, 40]},
)
def render(packed: bool, channels: int) -> None:
    def ours(*scene: Tensor) -> Any:
        views, cameras = (scene[0].new_tensor(x) for x in (VIEWS, [CAMERA] * len(VIEWS)))
        return gsplat.rasterization(*scene, views, cameras, WIDTH, HEIGHT, packed=packed)[:2]

    shapes = uniform(-1.2, 1.2, COUNT, 3), randn("float32", COUNT, 4), uniform(0.03, 0.2, COUNT, 3)
    looks = uniform(0.1, 0.6, COUNT), uniform(0, 1, COUNT, channels)
    # Rounding decides whether a Gaussian at the faintest alpha counts.
    close_to(blend, ours, *shapes, *looks, relative=1e-2)


@check(kernels=["quat_scale_to_covar_preci_fwd_kernel", "quat_scale_to_covar_preci_bwd_kernel"])
def covariance() -> None:
    def ours(quats: Tensor, scales: Tensor) -> Any:
        return gsplat.quat_scale_to_covar_preci(quats, scales, compute_preci=False)[0]

    close_to(covariances, ours, randn("float32", 1000, 4), uniform(0.5, 1.5, 1000, 3))


def harmonics(directions: Tensor, coefficients: Tensor) -> Tensor:
    """The real spherical harmonics up to degree 2, with the Condon-Shortley phase."""
    x, y, z = normalize(directions, dim=-1).unbind(-1)
    terms = [torch.ones_like(x), -y, z, -x, x * y, -y * z, 3 * z * z - 1, -x * z, x * x - y * y]
    norms = (x.new_tensor([1, 3, 3, 3, 15, 15, 5 / 4, 15, 15 / 4]) / (4 * torch.pi)).sqrt()
    return torch.einsum("nk,nkc->nc", torch.stack(terms, -1) * norms, coefficients)


@check(kernels=["spherical_harmonics_fwd_kernel", "spherical_harmonics_bwd_kernel"])
def spherical_harmonics() -> None:
    given = randn("float32", 1000, 3), randn("float32", 1000, 9, 3)
    close_to(harmonics, lambda *given: gsplat.spherical_harmonics(2, *given), *given)
