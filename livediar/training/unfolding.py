"""Gives an exported network its batch normalisation back, so that it can be trained like a new one."""

import torch
from torch import Tensor, nn

from livediar.training.network import Layer, Network


def _undo_normalisation(norm: nn.Module, inputs: tuple[Tensor]) -> None:
    assert isinstance(norm, nn.BatchNorm1d | nn.BatchNorm2d)
    variance, mean = torch.var_mean(inputs[0].transpose(0, 1).flatten(1), dim=1)
    norm.weight.copy_((variance + norm.eps).sqrt())
    norm.bias.add_(mean)


@torch.no_grad()
def unfold(network: Network, fbank: Tensor) -> None:
    """In training mode, each layer then gives for [example, hop, band] features like these what it gave before."""
    layers = [module for module in network.modules() if isinstance(module, Layer)]
    hooks = [layer.norm.register_forward_pre_hook(_undo_normalisation) for layer in layers]
    network.train()(fbank)
    for hook in hooks:
        hook.remove()
    # Normalisation cancels a row's length, but the size of an update is meant for rows of length one.
    for weight in (*(layer.weight for layer in layers), network.projection.weight):
        weight.copy_(nn.functional.normalize(weight))
