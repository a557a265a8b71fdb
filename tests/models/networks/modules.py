"""Small PyTorch modules that are no feed-forward networks."""

import importlib
import os

import pytest

# PyTorch is optional for users, but CI must not pass without it.
need = importlib.import_module if os.environ.get("CI") else pytest.importorskip
torch = need("torch")
nn = torch.nn


class Recurrent(nn.Module):
    def __init__(self, width, outputs):
        super().__init__()
        self.lstm = nn.LSTM(width, 6, 2, batch_first=True, dropout=0.5)
        self.last = nn.Linear(6, outputs)

    def forward(self, rows):
        self.states = self.lstm(rows)[0]  # kept, as for a plot
        return self.last(self.states[:, -1]).squeeze(-1)


class Attention(nn.Module):
    """It reads ids, masks their padding, and adds an embedding of positions."""

    def __init__(self):
        super().__init__()
        self.words, self.positions = nn.Embedding(20, 8, padding_idx=0), nn.Embedding(6, 8)
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, activation="gelu")
        self.last = nn.Linear(8, 3)

    def forward(self, ids):
        vectors = self.words(ids.T) + self.positions(torch.arange(6))[:, None]
        return {"logits": self.last(self.layer(vectors, src_key_padding_mask=ids == 0)[0])}


class Mixed(nn.Module):
    """A table: two categories that share an embedding without padding, and then two numbers."""

    def __init__(self):
        super().__init__()
        self.categories = nn.Embedding(6, 2)
        self.top = nn.Sequential(nn.Linear(6, 5), nn.GELU(), nn.Linear(5, 1))

    def vectors(self, rows):
        return self.categories(rows[:, :2].long() + torch.tensor([0, 3])).flatten(1)

    def forward(self, rows):
        return self.top(torch.hstack([self.vectors(rows), rows[:, 2:]]))


def convolution(*last):
    layers = nn.Conv2d(2, 3, 2), nn.BatchNorm2d(3), nn.ReLU(), nn.MaxPool2d(2), nn.Dropout()
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(12, 3), *last)


def on_table(kind, inputs, y):
    """Train a module for the shared suite, on the inputs that its table gives."""
    torch.manual_seed(0)
    rows, is_number = torch.tensor(inputs), y.dtype.kind == "f"
    targets = torch.tensor(y.to_numpy() if is_number else y.factorize(sort=True)[0])
    outputs = 1 if is_number else y.nunique()
    if kind == "LSTM":
        module = nn.Sequential(nn.Unflatten(1, (2, -1)), Recurrent(rows.shape[1] // 2, outputs))
    else:
        layers = nn.Unflatten(1, (1, -1)), nn.Conv1d(1, 2, 3), nn.Tanh(), nn.Flatten()
        module = nn.Sequential(*layers, nn.Linear(2 * rows.shape[1] - 4, outputs))
    optimiser = torch.optim.Adam(module.double().eval().parameters(), 0.1)
    for _ in range(40):
        optimiser.zero_grad()
        (nn.MSELoss if is_number else nn.CrossEntropyLoss)()(module(rows), targets).backward()
        optimiser.step()
    return module
