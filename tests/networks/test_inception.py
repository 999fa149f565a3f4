import pytest
import torch
from safetensors.torch import save_file

from clinrecon.core.errors import InputError
from clinrecon.networks.inception import HUB_WEIGHTS, open_inception
from clinrecon.networks.inference import predict
from clinrecon.networks.weights import locate, read_tensors

# Every 256th feature of the pattern below, and the norm of all 2,048, with the hub's weights in timm's InceptionV3
# and in pytorch-fid's.
TIMM = [0.503462, 0.224723, 0.045942, 0.716796, 0.497644, 1.024456, 1.189149, 0.176749], 19.2462
PYTORCH_FID = [0.482391, 0.190531, 0.004024, 0.567639, 0.415089, 0.997397, 1.188096, 0.205501], 21.4797


def assert_features(weights, expected):
    rows, columns = torch.arange(96.0)[:, None], torch.arange(80.0)
    pattern = 0.5 + 0.5 * torch.sin(rows / 5) * torch.cos(columns * rows / 300)
    (features,) = predict(weights.module, pattern[None, None], "fp32")
    assert features[::256].tolist() == pytest.approx(expected[0], abs=1e-4)
    assert float(features.norm()) == pytest.approx(expected[1], abs=1e-3)


def test_the_features_are_timms():
    weights = open_inception(HUB_WEIGHTS)
    assert_features(weights, TIMM)
    assert weights.name == "timm/inception_v3.tv_in1k"


def test_weights_with_1008_classes_are_pooled_as_in_pytorch_fid(tmp_path):
    state, _ = read_tensors(locate(HUB_WEIGHTS))
    state = {key: value for key, value in state.items() if not key.endswith("num_batches_tracked")}
    torch.save(state | {"fc.bias": torch.zeros(1008)}, tmp_path / "secret.pth")
    weights = open_inception(str(tmp_path / "secret.pth"))
    assert_features(weights, PYTORCH_FID)
    assert "secret" not in weights.name


def test_another_network_is_refused(tmp_path):
    save_file({"weight": torch.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="not Inception v3"):
        open_inception(str(tmp_path))
