"""The Muon optimiser (K. Jordan et al., 2024), in 32 bits.

PyTorch's own works in bfloat16, and takes longer than all the rest of a step on a processor that
has to emulate it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.775, 2.0315), 5
ADAM_RMS = 0.2  # of an update, so that one learning rate suits both optimisers


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, with each kernel's update made orthogonal."""

    def __init__(self, kernels: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(kernels, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            mean = self.state[kernel].setdefault("momentum_buffer", torch.zeros_like(kernel))
            mean.lerp_(kernel.grad, 1 - MOMENTUM)
            update = orthogonalised(kernel.grad.lerp(mean, MOMENTUM))
            kernel.mul_(1 - group["lr"] * group["weight_decay"])
            kernel.sub_(update, alpha=group["lr"] * ADAM_RMS * max(update.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values all brought near 1."""
    if len(matrix) > len(matrix.T):
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix
