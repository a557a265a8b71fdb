"""Any PyTorch module. Captum gives the expected integrated gradients."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import nbx_widgets as nbx
from tests.models.networks.modules import Attention, Mixed, Recurrent, convolution, need, nn, torch
from tests.ui.screen import Screen

captum = need("captum.attr")

RANDOM = np.random.default_rng(0)
IMAGES = torch.tensor(RANDOM.normal(size=(30, 2, 5, 5))).float()
SERIES = torch.tensor(RANDOM.normal(size=(30, 7, 3)) * 3).float()
IDS = torch.tensor(
    RANDOM.integers(1, 20, (30, 6)) * (np.arange(6) < 2 + np.arange(30)[:, None] % 5)
)
TABLE = torch.tensor(np.hstack([RANDOM.integers(3, size=(30, 2)), RANDOM.normal(size=(30, 2))]))
THREE = np.array(list("abc") * 10)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def by_captum(output, rows, start, steps):
    peer = captum.IntegratedGradients(output)
    found = peer.attribute(rows, start, n_steps=steps, method="riemann_middle")
    return found.detach().numpy()


def lead(module, e):
    a, b = map("abc".index, e.labels)
    return lambda rows: module(rows)[:, a] - module(rows)[:, b]


@pytest.mark.parametrize(
    ("make", "X"), [(convolution, IMAGES), (lambda: Recurrent(3, 3), SERIES)], ids=["CNN", "LSTM"]
)
def test_integrated_gradients_equal_captums(make, X):
    module = make().eval()
    model = nbx.explainer(module, X, THREE)
    e = model.explain(X[0])
    ends = lead(module, e), X[:1], X.mean(0, keepdim=True)
    fine = by_captum(*ends, 4096).ravel()
    assert e.contributions.to_numpy() == pytest.approx(fine, abs=2e-3 * float(np.abs(fine).max()))
    assert model.explain(X[0], steps=20).contributions.to_numpy() == pytest.approx(
        by_captum(*ends, 20).ravel(), abs=1e-6
    )
    assert (e.output, e.baseline) == pytest.approx([ends[0](x).item() for x in ends[1:]], abs=1e-6)
    assert abs(e.error) < 1e-3 * abs(e.output - e.baseline)
    assert e.probabilities.sort_index().tolist() == pytest.approx(
        module(X[:1]).softmax(1)[0].tolist(), abs=1e-6
    )


def test_it_is_never_called_exact_and_shows_what_is_left():
    class Jumping(nn.Module):
        def forward(self, rows):
            return rows.sum(dim=1) + 5 * (rows[:, 0] > 0.3)

    model = nbx.explainer(Jumping(), np.zeros((3, 2)))
    e = model.explain([1, 2])
    assert [*e.contributions, e.error] == pytest.approx([1, 2, 5], abs=1e-4)
    assert (e.method, e.is_exact, e.standard_errors()) == ("integrated_gradients", False, None)
    assert e.to_dict()["is_exact"] is False
    assert not model.explain_many().is_exact
    assert "leave 5.00 unexplained" in e.to_svg()


@pytest.mark.parametrize("reference", [None, IDS[4]])
def test_ids_move_from_padding_or_from_the_references(reference):
    module = Attention().eval()
    e = nbx.explainer(module, IDS, THREE).explain(IDS[2], reference=reference)
    start = module.words(0 * IDS[2] if reference is None else reference)

    def from_vectors(vectors):
        hook = module.words.register_forward_hook(lambda *_: vectors.transpose(0, 1))
        with hook:
            return module(IDS[2].repeat(len(vectors), 1))["logits"]

    expected = by_captum(lead(from_vectors, e), module.words(IDS[2:3]), start[None], 256)
    assert np.abs(expected).max() > 0.01
    assert e.contributions.to_numpy() == pytest.approx(expected.sum(axis=2)[0], abs=1e-4)
    assert abs(e.error) < 1e-4


def test_a_table_of_categories_and_numbers():
    module = Mixed().double()
    e = nbx.explainer(module, TABLE).explain(TABLE[0])
    row = torch.hstack([module.vectors(TABLE[:1]), TABLE[:1, 2:]])
    start = torch.hstack([torch.zeros(1, 4), TABLE[:, 2:].mean(0, keepdim=True)])
    expected = np.add.reduceat(by_captum(module.top, row, start, 256)[0], [0, 2, 4, 5])
    assert e.contributions.to_numpy() == pytest.approx(expected, abs=1e-6)


def test_a_bag_of_embeddings_gives_each_id_its_share_of_the_mean():
    module = nn.Sequential(nn.EmbeddingBag(20, 4, padding_idx=0), nn.Linear(4, 1, bias=False))
    e = nbx.explainer(module, IDS).explain(IDS[1])
    expected = module[1](module[0].weight[IDS[1]])[:, 0] / 3
    assert e.contributions.tolist() == pytest.approx(expected.tolist(), abs=1e-6)


@pytest.mark.parametrize("last", [nn.Softmax(dim=1), nn.LogSoftmax(dim=1)])
def test_probabilities_are_explained_as_their_logits(last):
    module = convolution(last).eval()
    e, expected = (nbx.explainer(m, IMAGES).explain(IMAGES[0]) for m in (module, module[:-1]))
    assert e.contributions.tolist() == pytest.approx(expected.contributions.tolist(), abs=1e-4)
    assert e.probabilities.to_dict() == pytest.approx(expected.probabilities.to_dict(), abs=1e-6)


def test_one_output_is_a_number_a_logit_or_a_probability():
    module, y = Recurrent(3, 1).eval(), ["no", "yes"] * 15
    z = module(SERIES[:1]).item()
    chance = 1 / (1 + np.exp(-z))
    number = nbx.explainer(module, SERIES, np.arange(30) / 7)
    assert (number.labels, number.explain_row(0).output) == ((), pytest.approx(z, abs=1e-6))
    for given, output in ((module, z), (nn.Sequential(module, nn.Sigmoid()), chance)):
        model = nbx.explainer(given, SERIES, y)
        e, reverse = model.explain_row(0), model.explain_row(0, labels=("no", "yes"))
        assert (e.output, e.probabilities["yes"]) == pytest.approx((output, chance), abs=1e-6)
        assert reverse.contributions.tolist() == pytest.approx(
            (-e.contributions).tolist(), abs=1e-6
        )
        assert max(abs(e.error), abs(reverse.error)) < 1e-5
        assert nbx.explainer(given, SERIES, y, threshold=0.01).explain_row(0).favourite == "yes"


def test_a_module_in_training_mode_is_left_as_it_is():
    module = Recurrent(3, 3)
    module(SERIES).sum().backward()
    before = [each.clone() for weights in module.parameters() for each in (weights, weights.grad)]
    with torch.inference_mode():
        model = nbx.explainer(module, SERIES, THREE)
        e = model.explain(SERIES[0])
    after = [each for weights in module.parameters() for each in (weights, weights.grad)]
    assert module.training
    assert all(map(torch.equal, before, after))
    assert all(weights.requires_grad for weights in module.parameters())
    assert any("training mode" in note for note in model.data.notes)
    assert e.output == pytest.approx(lead(module.eval(), e)(SERIES[:1]).item(), abs=1e-6)
    nn.init.zeros_(module.last.weight)
    assert model.explain(SERIES[0], steps=9).output == e.output


def test_rows_keep_their_shape_everywhere():
    module = convolution().eval()
    expected = THREE[module(IMAGES).argmax(1)]
    model = nbx.explainer(module, list(IMAGES[:20]), THREE[:20], test=(IMAGES[20:], THREE[20:]))
    assert model.performance().accuracy == (expected == THREE)[20:].mean()
    assert model.predict(list(IMAGES), reasons=False).predicted.tolist() == expected.tolist()
    assert pickle.loads(pickle.dumps(model.to_estimator())).predict(IMAGES).tolist() == list(
        expected
    )
    changed = IMAGES[:1].clone()
    changed[0, 1, 2, 3] = 9
    e = model.what_if(IMAGES[:1], {"x[1, 2, 3]": 9})
    assert e.output == pytest.approx(lead(module, e)(changed).item(), abs=1e-6)
    with pytest.raises(nbx.NbxError, match=r"shape \(2, 5, 5\), not \(5, 5, 2\)"):
        model.explain(IMAGES[0].permute(1, 2, 0))


def test_a_large_image_has_the_same_parts():
    X = torch.rand(3, 1, 70, 70).double()
    module = nn.Sequential(nn.AvgPool2d(10), nn.Flatten(), nn.Linear(49, 1)).double()
    weights = np.kron(module[2].weight.detach().reshape(7, 7), np.full((10, 10), 0.01))
    e = nbx.explainer(module, X).explain(X[0])
    assert e.contributions.to_numpy() == pytest.approx(
        (weights * (X[0] - X.mean(0)).numpy()).ravel()
    )


def test_a_feed_forward_network_on_images_stays_exact():
    module = nn.Sequential(nn.Flatten(), nn.Linear(50, 4), nn.ReLU(), nn.Linear(4, 1))
    e = nbx.explainer(module, IMAGES).explain(IMAGES[0])
    assert (e.method, e.is_exact) == ("reference", True)
    assert e.output == pytest.approx(module(IMAGES[:1]).item(), abs=1e-6)


def test_a_sequential_with_a_forward_of_its_own_is_run_as_it_is():
    class Skipping(nn.Sequential):
        def forward(self, rows):
            return rows[:, :1] + super().forward(rows)

    module = Skipping(nn.Linear(4, 1)).double()
    slopes = module[0].weight[0].detach() + torch.tensor([1, 0, 0, 0])
    e = nbx.explainer(module, TABLE).explain(TABLE[0])
    assert e.contributions.tolist() == pytest.approx((slopes * (TABLE[0] - TABLE.mean(0))).tolist())


def test_why_not_on_ids_is_confirmed_by_the_module():
    module = Attention().eval()
    model = nbx.explainer(module, IDS, THREE)
    e = model.explain_row(3)
    changes = model.why_not(e, e.contender).changes
    row = [changes.get(f"x{at}", cell) for at, cell in enumerate(IDS[3].tolist())]
    assert "abc"[module(torch.tensor([row]).long())["logits"].argmax()] == e.contender


def test_the_dashboard():
    screen = Screen(nbx.dashboard(convolution(), IMAGES, THREE)).wait()
    assert "A typical row" in screen.lines()
    for page in ("Model", "Review", "Predict"):
        assert screen.go(page).wait().text("page")
        assert not screen.failure


class Deciding(nn.Module):
    def forward(self, rows):
        return (rows.sum(dim=1) > 0).double()


class Centring(nn.Module):
    def forward(self, rows):
        return (rows - rows.mean(dim=0)).sum(dim=1)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: nbx.explainer(convolution()), "Pass some of them as X"),
        (lambda: nbx.explainer(convolution(), SERIES), "Sequential failed on these rows"),
        (lambda: nbx.explainer(convolution(), ["a text"]), "cannot read X"),
        (lambda: nbx.explainer(convolution(nn.Sigmoid()), IMAGES), "need not add up"),
        (lambda: nbx.explainer(convolution(), IMAGES, ["a", "b"] * 15), "3 labels, but y has 2"),
        (lambda: nbx.explainer(convolution(), IMAGES, method="floor"), "no plain feed-forward"),
        (lambda: nbx.explainer(convolution(), IMAGES, budget=200), "option for a network"),
        (lambda: nbx.explainer(nn.LSTM(3, 2), SERIES), "returns the shape"),
        (lambda: nbx.explainer(Deciding(), TABLE), "No gradient"),
        (lambda: nbx.explainer(Centring(), TABLE), "differs from this Centring"),
        (lambda: nbx.explainer(Attention(), IDS).explain([1.5] * 6), "whole number, not 1.5"),
        (lambda: nbx.explainer(Attention(), IDS).explain([99] * 6), "out of range"),
    ],
)
def test_what_is_wrong_is_said_in_one_line(attempt, message):
    with pytest.raises(nbx.NbxError, match=message) as raised:
        attempt()
    assert "\n" not in str(raised.value)


def test_other_models_import_neither_torch_nor_transformers():
    script = (
        "import sys, nbx_widgets as nbx\n"
        "nbx.explainer(lambda rows: rows[:, 0], [[0.0], [1.0]]).to_estimator()\n"
        "print(sorted({'torch', 'transformers'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
