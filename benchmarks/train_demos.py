"""Train the two demo networks and write their weights into nbx_widgets/demos.

    uv run python benchmarks/train_demos.py

The seed fixes the split, the starting weights and the batches. The weight decay is chosen by
cross-validation on the training rows; the test rows play no part.
"""

import json

import numpy as np

from nbx_widgets.demos.networks import DIABETES, HOUSING, WEIGHTS_VERSION
from nbx_widgets.models.networks.network import Layer, forward, link_from
from nbx_widgets.models.pipelines.lineage import Standardiser
from nbx_widgets.public.explainer import Explainer

SEED = 0
TEST_SHARE = 0.2
EPOCHS, BATCH, RATE = 150, 32, 0.002
DECAYS, FOLDS = (0.001, 0.003, 0.01, 0.03), 4


def gradients(layers, inputs, targets, decay):
    """Of log loss under a sigmoid, or of squared error under a linear output: the same form."""
    activities = forward(layers, inputs)
    below = [inputs, *(activity.value for activity in activities)]
    errors = (activities[-1].value - targets[:, None]) / len(inputs)
    for depth in reversed(range(len(layers))):
        weights, biases, _ = layers[depth]
        yield weights, below[depth].T @ errors + decay * weights
        yield biases, errors.sum(axis=0)
        if depth:
            errors = errors @ weights.T * layers[depth - 1].link.slope(activities[depth - 1].z)


def trained(shape, inputs, targets, decay, rng):
    """Adam, from Glorot's starting weights."""
    layers, width = [], inputs.shape[1]
    for size, link in shape:
        weights = rng.normal(0, np.sqrt(2 / (width + size)), (width, size))
        layers.append(Layer(weights, np.zeros(size), link_from(link)))
        width = size
    means, squares, step = [0.0] * 2 * len(layers), [0.0] * 2 * len(layers), 0
    for _ in range(EPOCHS):
        for rows in np.array_split(rng.permutation(len(inputs)), len(inputs) // BATCH):
            step += 1
            updates = list(gradients(layers, inputs[rows], targets[rows], decay))
            for at, (values, gradient) in enumerate(updates):
                means[at] = 0.9 * means[at] + 0.1 * gradient
                squares[at] = 0.999 * squares[at] + 0.001 * gradient**2
                size = np.sqrt(squares[at] / (1 - 0.999**step)) + 1e-8
                values -= RATE * means[at] / (1 - 0.9**step) / size
    return layers


def tuned(shape, inputs, targets, rng):
    folds = rng.permutation(len(inputs)) % FOLDS

    def squared_error(decay, held):
        layers = trained(shape, inputs[~held], targets[~held], decay, rng)
        return np.sum((forward(layers, inputs[held])[-1].value[:, 0] - targets[held]) ** 2)

    best = min(DECAYS, key=lambda d: sum(squared_error(d, folds == k) for k in range(FOLDS)))
    return trained(shape, inputs, targets, best, rng)


def train(demo, shape):
    rng = np.random.default_rng(SEED)
    X, y = demo.read()
    tests = rng.permutation(X.index)[: round(TEST_SHARE * len(X))].tolist()
    X, y = X.drop(index=tests), y.drop(index=tests)
    inputs = Standardiser.of(X).transform(X)
    if demo.labels:
        layers = tuned(shape, inputs, (y == demo.labels[1]).to_numpy(float), rng)
    else:
        layers = tuned(shape, inputs, ((y - y.mean()) / y.std()).to_numpy(), rng)
        weights, biases, link = layers.pop()  # back to the target's own units
        layers.append(Layer(weights * y.std(), biases * y.std() + y.mean(), link))
    stored = [[w.round(6).tolist(), b.round(6).tolist(), link.name] for w, b, link in layers]
    content = {"version": WEIGHTS_VERSION, "test_rows": tests, "layers": stored}
    demo.weights_path.write_text(json.dumps(content, separators=(",", ":")) + "\n")
    model, _ = demo.open()
    print(f"{demo.title}: {model.network.shape}; {Explainer(model).performance()}")


if __name__ == "__main__":
    train(DIABETES, [(6, "relu"), (4, "sigmoid"), (1, "sigmoid")])
    train(HOUSING, [(16, "relu"), (4, "sigmoid"), (1, "linear")])
