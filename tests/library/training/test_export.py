import numpy as np
import onnx
import pytest

pytest.importorskip("torch", reason="the train extra is not installed")

from livediar.errors import LivediarError
from livediar.models.catalogue import BUILT_IN_FILE
from livediar.models.interface import unit
from livediar.training.export import (
    ROUNDED_TOLERANCE,
    check_export,
    checked_onnx,
    from_onnx,
    open_session,
    run_streaming,
    to_onnx,
)
from livediar.training.filterbank import features_of
from livediar.training.network import Network


@pytest.fixture(scope="module")
def fbank(speakers):
    return features_of(speakers[0].recordings[0])


@pytest.fixture
def network(torch, fbank):
    torch.manual_seed(0)
    network = Network()
    with torch.no_grad():
        for _ in range(5):
            network.embed(network(fbank[None]).features[0])
    return network.eval()


def test_streamed_rows_add_up_to_the_vector_that_was_trained(torch, network, fbank):
    rows, _ = run_streaming(open_session(to_onnx(network, unrounded=network.state_dict())), fbank.numpy(), 5)
    span = torch.arange(len(rows)) % 3 == 0
    trained = network.embed(network.pool(network(fbank[None]), span)[:, 0])[0].detach().numpy()
    total = rows[span].sum(0)
    assert total @ trained / np.linalg.norm(total) > 0.9999


def test_the_check_notices_a_difference(network, fbank):
    model = to_onnx(network, unrounded=network.state_dict())
    check_export(model, network, fbank)
    network.classes.bias.data[0] += 1
    with pytest.raises(LivediarError, match="differs"):
        check_export(model, network, fbank)


def test_the_shipped_model_is_this_network(fbank):
    shipped = onnx.load(BUILT_IN_FILE)
    network = from_onnx(shipped)
    check_export(shipped, network, fbank, ROUNDED_TOLERANCE)
    assert checked_onnx(network, fbank).graph.node == shipped.graph.node


def test_rounding_to_8_bits_leaves_a_voice_and_the_speech_as_they_were(fbank):
    network = from_onnx(onnx.load(BUILT_IN_FILE))
    (exact, exact_activity), (rounded, activity) = (
        run_streaming(open_session(to_onnx(network, kept)), fbank.numpy(), 12) for kept in (network.state_dict(), ())
    )
    assert unit(exact[-25:].sum(0)) @ unit(rounded[-25:].sum(0)) > 0.99
    assert np.abs(np.exp(exact_activity) - np.exp(activity)).mean() < 0.01
