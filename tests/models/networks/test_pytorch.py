"""Outputs equal PyTorch's, and contributions equal Captum's."""

import numpy as np
import pytest

import nbx_widgets as nbx
from tests.models.networks.modules import need, nn, torch

captum = need("captum.attr")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:captum")
ROWS = torch.tensor(np.random.default_rng(0).normal(size=(12, 4)) * 2)
L, B = nn.Linear, nn.BatchNorm1d
MODULES = {
    "paper": lambda: [L(4, 6), nn.ReLU(), L(6, 4), nn.Sigmoid(), L(4, 1), nn.Sigmoid()],
    "regression": lambda: [L(4, 6), nn.LeakyReLU(0.2), L(6, 5), nn.Tanh(), L(5, 1, bias=False)],
    "kinks": lambda: [L(4, 9), nn.ReLU(), L(9, 9), nn.ReLU(), L(9, 1)],
    "norms": lambda: [B(4), L(4, 6), B(6), nn.ReLU(), nn.Dropout(), B(6, affine=False), L(6, 1)],
    "odd": lambda: [nn.Tanh(), nn.Sequential(L(4, 3), L(3, 1)), nn.Tanh(), nn.Sigmoid(), B(1)],
}


def built(parts):
    torch.manual_seed(1)
    module = nn.Sequential(*parts).double()
    for weights in module.parameters():
        nn.init.normal_(weights)
    module(ROWS)  # so that batch norms have statistics of their own
    return module.eval()


@pytest.mark.parametrize("name", MODULES)
def test_outputs_equal_pytorchs(name):
    module = built(MODULES[name]())
    many = nbx.explainer(module, ROWS).explain_many()
    assert many.output.to_numpy() == pytest.approx(module(ROWS).detach()[:, 0].numpy(), abs=1e-12)


# With one activation straight after another, Captum's own parts do not add up.
@pytest.mark.parametrize("name", [name for name in MODULES if name != "odd"])
def test_reference_equals_captums_deeplift(name):
    module = built(MODULES[name]())
    many = nbx.explainer(module, ROWS).explain_many()
    expected = captum.DeepLift(module).attribute(ROWS, ROWS.mean(0, keepdim=True)).detach().numpy()
    assert np.abs(expected).max() > 0.01
    assert many.contributions.to_numpy() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", MODULES)
def test_integrated_gradients_equal_captums(name):
    module, rows = built(MODULES[name]()), ROWS[:3]
    model = nbx.explainer(module, ROWS, method="integrated_gradients")
    peer, reference = captum.IntegratedGradients(module), ROWS.mean(0, keepdim=True)

    def expected(steps):
        return peer.attribute(rows, reference, n_steps=steps, method="riemann_middle").numpy()

    assert model.explain_many(rows, steps=32).contributions.to_numpy() == pytest.approx(
        expected(32), abs=1e-6
    )
    fine = expected(8192)
    assert model.explain_many(rows).contributions.to_numpy() == pytest.approx(
        fine, abs=5e-4 * np.abs(fine).max()
    )


@pytest.mark.parametrize("last", [nn.Identity(), nn.Softmax(dim=1), nn.LogSoftmax(dim=-1)])
def test_several_outputs_are_labels(last):
    module = built([L(4, 5), nn.ReLU(), L(5, 3), last])
    many = nbx.explainer(module, ROWS).explain_many(labels=(2, 0))
    logits = module[:-1]
    chances = nbx.explainer(module).explain(ROWS[0], method="floor").probabilities.sort_index()
    assert chances.tolist() == pytest.approx(logits(ROWS).softmax(1)[0].tolist())
    peer, reference = captum.DeepLift(logits), ROWS.mean(0, keepdim=True)
    first, second = (peer.attribute(ROWS, reference, target=t).detach().numpy() for t in (2, 0))
    assert many.contributions.to_numpy() == pytest.approx(first - second, abs=1e-9)


def test_a_float32_module_in_training_mode_is_explained_as_after_eval_and_left_alone():
    module = built(MODULES["norms"]()).float().train()
    model = nbx.explainer(module, ROWS.float())
    assert module.training
    assert "training mode" in model.data.notes[0]
    expected = module.eval()(ROWS.float())[0].item()
    assert model.explain(ROWS[0].float()).output == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Sequential(L(4, 2), L(3, 1)), "takes 3 values, but it is given 2"),
        (nn.Sequential(L(4, 1), B(1, track_running_stats=False)), "other rows"),
        (nn.Sequential(L(4, 2), nn.Softmax(dim=0)), "mixes the rows"),
        (nn.Sequential(nn.LazyLinear(1)), "no weights yet"),
    ],
)
def test_what_is_wrong_with_a_module_is_named(module, message):
    with pytest.raises(nbx.NbxError, match=message):
        nbx.explainer(module, ROWS)


def test_a_network_takes_weights_that_track_gradients():
    layer = built([L(4, 1)])[0]
    net = nbx.Network([(layer.weight.T, layer.bias, "linear")])
    assert net.predict(ROWS) == pytest.approx(layer(ROWS).detach().numpy())
