"""One ONNX graph on one thread."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import onnxruntime as ort

from livediar.audio import Floats
from livediar.errors import ModelError

_ONLY_FATAL = 4


@cache
def _share_one_pool() -> None:
    """Buffers of ever new sizes would fragment the heap, by tens of megabytes an hour."""
    memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    with suppress(RuntimeError):  # The program has registered one of its own.
        ort.create_and_register_allocator(memory, ort.OrtArenaCfg(0, 0, -1, -1))


class Network:
    """Safe to call from several threads at once."""

    def __init__(self, path: Path) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL
        # Memory plans for each input length, and a pool of buffers for each graph, add up and save nothing measurable.
        options.enable_mem_pattern = options.enable_cpu_mem_arena = False
        _share_one_pool()
        for setting in ("use_env_allocators", "use_device_allocator_for_initializers"):
            options.add_session_config_entry(f"session.{setting}", "1")
        self.path = path
        try:
            self._session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # The runtime's errors share no other base class.
            raise ModelError(f"{path} is not a usable ONNX model; delete or replace it") from error
        self.inputs: dict[str, list[int | str]] = {port.name: port.shape for port in self._session.get_inputs()}
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def run(self, *outputs: str, **inputs: Floats) -> list[Floats]:
        results: list[Floats] = self._session.run(outputs, inputs)
        return results
