"""The training loop, which picks up where an interrupted run stopped."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from sayso.files import whole_file
from sayso.training.networks.layers import TimeDelay
from sayso.training.networks.muon import Muon

PEAK_RATE = 3e-3
WEIGHT_DECAY = 0.1
WARM_UP = 0.02  # share of the steps
SAVE_EVERY = 200  # steps

Loss = Callable[[np.random.Generator, float], Tensor]  # (randomness, share done) -> a batch's loss


def optimise(
    module: nn.Module, loss: Loss, steps: int, checkpoint: Path
) -> Iterator[tuple[int, float]]:
    """Train `module`, and yield the steps done and the latest loss after each."""
    optimisers = _optimisers(module)
    first = _restore(module, optimisers, checkpoint) if checkpoint.exists() else 0
    module.train()
    for step in range(first, steps):
        done = (step + 0.5) / steps
        rate = PEAK_RATE * min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        with torch.autocast("cpu", torch.bfloat16, enabled=_has_bfloat16()):
            value = loss(np.random.default_rng(step), done)
        value.backward()  # type: ignore[no-untyped-call]
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            _save(module, optimisers, step + 1, checkpoint)
        yield step + 1, value.item()
    module.eval()


def _has_bfloat16() -> bool:
    """Whether the processor has 16-bit arithmetic; emulated, it is slower than 32-bit."""
    return bool(torch.cpu._is_avx512_bf16_supported())


def _optimisers(module: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the convolutions, and AdamW for the rest."""
    kernels = [part.linear.weight for part in module.modules() if isinstance(part, TimeDelay)]
    rest = [each for each in module.parameters() if all(each is not k for k in kernels)]
    return [
        Muon(kernels, WEIGHT_DECAY),
        torch.optim.AdamW(rest, weight_decay=WEIGHT_DECAY, fused=True),
    ]


def _save(
    module: nn.Module, optimisers: list[torch.optim.Optimizer], step: int, path: Path
) -> None:
    tensors = {"step": torch.tensor(step), **module.state_dict()}
    for name, parameter in module.named_parameters():
        for optimiser in optimisers:
            state = optimiser.state.get(parameter, {})
            tensors |= {f"{name}/{key}": value for key, value in state.items()}
    with whole_file(path) as file:
        file.write(safetensors.torch.save(tensors))


def _restore(module: nn.Module, optimisers: list[torch.optim.Optimizer], path: Path) -> int:
    tensors = safetensors.torch.load(path.read_bytes())
    module.load_state_dict({name: tensors[name] for name in module.state_dict()})
    owners = {each: owner for owner in optimisers for each in owner.param_groups[0]["params"]}
    for key, value in tensors.items():
        name, _, field = key.partition("/")
        if field:
            parameter = module.get_parameter(name)
            owners[parameter].state[parameter][field] = value
    return int(tensors["step"])
