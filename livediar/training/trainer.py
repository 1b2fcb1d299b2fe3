"""One training run's state: the network, its optimisers and how far it has come."""

import pickle
from collections.abc import Iterable, Mapping
from pathlib import Path

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from livediar.errors import LivediarError
from livediar.files import replacing
from livediar.training.conversations import Batch
from livediar.training.network import Layer, Network
from livediar.training.objective import Losses, Objective
from livediar.training.unfolding import unfold

_FORMAT = 1
_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.1
_WARM_UP_STEPS = 40
_COOLING = 0.6
"""The last part of a run, in which the learning rate falls to nothing."""
_MARGIN_STEPS = 2000
_AVERAGED_STEPS = 200


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it, which is several times faster; elsewhere it would be slower."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=fast)


class Trainer:
    def __init__(self, classes: int, seed: int) -> None:
        torch.manual_seed(seed)
        self.steps = 0
        self.seconds = 0.0
        self._seed, self._device = seed, best_device()
        self._network = Network().to(self._device)
        self._objective = Objective(classes).to(self._device)
        self._average = AveragedModel(self._network, use_buffers=True)
        # Orthogonalised updates reach a given error in far fewer steps, but suit only the hidden layers.
        hidden: list[torch.Tensor] = [module.weight for module in self._network.modules() if isinstance(module, Layer)]
        hidden.append(self._network.projection.weight)
        others = [p for p in self._network.parameters() if not any(p is weight for weight in hidden)]
        self._optimisers: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(hidden, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW([*others, self._objective.centres], weight_decay=_WEIGHT_DECAY, fused=True),
        )

    @property
    def network(self) -> Network:
        """The mean of the latest weights, which does better than the last of them."""
        assert isinstance(self._average.module, Network)
        return self._average.module.eval()

    @torch.no_grad()
    def start_from(self, network: Network, batches: Iterable[Batch]) -> None:
        """Take the weights of an exported network, and set each class's centre where that network hears it."""
        self._network.load_state_dict(network.state_dict())
        sums = torch.zeros_like(self._objective.centres)
        for index, batch in enumerate(batches):
            batch = Batch(*(part.to(self._device) for part in batch))
            if not index:
                unfold(self._network, batch.fbank)
            with mixed_precision(self._device):
                rows = self._network.rows(self._network(batch.fbank))
                sums.index_add_(0, batch.voices.flatten(), (batch.alone.float() @ rows).flatten(0, 1).float())
        heard = sums.any(1)
        self._objective.centres[heard] = torch.nn.functional.normalize(sums[heard])

    def learn(self, batch: Batch, progress: float) -> Losses:
        """Take one step. `progress` runs from 0 to 1 and sets the learning rate."""
        torch.manual_seed(hash((self._seed, self.steps)))
        self.steps += 1
        batch = Batch(*(part.to(self._device) for part in batch))
        with mixed_precision(self._device):
            losses: Losses = self._objective(self._network, batch, min(self.steps / _MARGIN_STEPS, 1))
        if not losses.total.isfinite():
            raise LivediarError(f"training diverged at step {self.steps}")
        torch.autograd.backward(losses.total)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(
                self.steps / _WARM_UP_STEPS, (1 - progress) / _COOLING, 1
            )
            optimiser.step()
            optimiser.zero_grad()
        decay = 1 - 1 / min(1 + self.steps / 10, _AVERAGED_STEPS)
        self._average.multi_avg_fn = get_ema_multi_avg_fn(decay)  # type: ignore[no-untyped-call]
        self._average.update_parameters(self._network)
        return losses

    def _parts(self) -> tuple[torch.nn.Module | torch.optim.Optimizer, ...]:
        return self._network, self._objective, self._average, *self._optimisers

    def save(self, path: Path, recipe: Mapping[str, object]) -> None:
        """`recipe` is whatever a resumed run must have in common with this one."""
        state = {"format": _FORMAT, "recipe": dict(recipe), "steps": self.steps, "seconds": self.seconds}
        with replacing(path) as file:
            torch.save(state | {"parts": [part.state_dict() for part in self._parts()]}, file)

    def resume(self, path: Path, recipe: Mapping[str, object]) -> None:
        try:
            state = torch.load(path, map_location=self._device)
            version, before = state["format"], state["recipe"]
        except (pickle.UnpicklingError, EOFError, RuntimeError, LookupError, TypeError, OSError) as error:
            raise LivediarError(f"{path} is not a readable checkpoint; delete it to start again") from error
        if version != _FORMAT:
            raise LivediarError(f"{path} was written by a later release of livediar")
        if changed := [name for name in recipe if recipe[name] != before.get(name)]:
            raise LivediarError(
                f"{path} is from a run with other {', '.join(changed)}; delete it or choose another --out"
            )
        for part, saved in zip(self._parts(), state["parts"], strict=True):
            part.load_state_dict(saved)
        self.steps, self.seconds = state["steps"], state["seconds"]
