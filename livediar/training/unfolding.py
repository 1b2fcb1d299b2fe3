"""Gives an exported network its batch normalisation back, so that it can be trained like a new one."""

from functools import partial

import torch
from torch import Tensor, nn

from livediar.training.network import Layer, Network


def _undo_normalisation(lengths: Tensor, norm: nn.Module, inputs: tuple[Tensor]) -> None:
    assert isinstance(norm, nn.BatchNorm1d | nn.BatchNorm2d)
    variance, mean = torch.var_mean(inputs[0].transpose(0, 1).flatten(1), dim=1, correction=0)
    norm.weight.copy_((variance + norm.eps).sqrt() * lengths)
    norm.bias.add_(mean * lengths)


def _to_unit_rows(weight: Tensor) -> Tensor:
    """The size of an update is meant for rows of length one. Returns the lengths that they had."""
    lengths: Tensor = weight.norm(dim=1)
    weight.copy_(nn.functional.normalize(weight))
    return lengths


@torch.no_grad()
def unfold(network: Network, fbank: Tensor) -> None:
    """In training mode, each layer then gives for [example, hop, band] features like these what it gave before."""
    hooks = [
        layer.norm.register_forward_pre_hook(partial(_undo_normalisation, _to_unit_rows(layer.weight)))
        for layer in network.modules()
        if isinstance(layer, Layer)
    ]
    network.train()(fbank)
    for hook in hooks:
        hook.remove()
    _to_unit_rows(network.projection.weight)
