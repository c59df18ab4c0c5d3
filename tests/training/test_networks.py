from importlib.util import find_spec
from itertools import islice

import numpy as np
import pytest

from tests.needs import need


@pytest.fixture
def torch():
    need(find_spec("torch"), "training the networks needs PyTorch")
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    return torch


@pytest.mark.parametrize(("taps", "dilation", "stride"), [(1, 1, 1), (3, 2, 1), (5, 1, 2)])
def test_a_layer_computes_the_same_in_training_and_in_use(torch, taps, dilation, stride):
    from sayso.training.networks.layers import TimeDelay

    layer, frames = TimeDelay(6, 4, taps, dilation, stride).eval(), torch.randn(2, 11, 6)
    in_use = layer(frames)
    layer.training = True  # and not its normalisation
    assert torch.allclose(layer(frames), in_use, atol=1e-5)


@pytest.mark.parametrize("frames", [5, 50, 333])
def test_the_exported_graph_follows_its_network_at_any_length(torch, frames):
    from sayso.training.networks.export import export
    from sayso.training.networks.speaker import SpeakerNetwork

    network, bands = SpeakerNetwork(), torch.randn(1, frames, 64)
    exported = export(network)(bands[0].numpy())[0]
    assert np.corrcoef(exported, network(bands)[0].detach())[0, 1] > 0.995


def test_an_interrupted_run_ends_where_an_unbroken_one_does(torch, tmp_path, monkeypatch):
    from sayso.training.networks import optimise
    from sayso.training.networks.layers import TimeDelay

    monkeypatch.setattr(optimise, "SAVE_EVERY", 4)

    def train(checkpoint, stop=None):
        torch.manual_seed(0)
        layer = TimeDelay(3, 3)

        def loss(rng, done):
            frames = torch.from_numpy(rng.standard_normal((4, 9, 3), np.float32))
            return (layer(frames) - frames).square().mean()

        steps = list(islice(optimise.optimise(layer, loss, 10, tmp_path / checkpoint), stop))
        return len(steps), layer.linear.weight

    train("broken", stop=6)
    (resumed_steps, resumed), (_, unbroken) = train("broken"), train("whole")
    assert resumed_steps == 6
    assert torch.equal(resumed, unbroken)


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_muon_steps_as_pytorchs_own_does(torch, shape):
    from sayso.training.networks.muon import Muon

    ours, theirs = (torch.ones(shape, requires_grad=True) for _ in range(2))
    reference = torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    for optimiser in Muon([ours], weight_decay=0.1), reference:
        torch.manual_seed(0)
        optimiser.param_groups[0]["lr"] = 0.1
        for _ in range(3):
            optimiser.param_groups[0]["params"][0].grad = torch.randn(shape)
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - 1).norm()
