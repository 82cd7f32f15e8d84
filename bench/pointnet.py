"""A compact PointNet classifier (Qi, Su, Mo & Guibas 2017), as the paper's neural baseline."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn


def _layers(widths: list[int]) -> nn.Sequential:
    pairs = pairwise(widths)
    return nn.Sequential(*(part for a, b in pairs for part in (nn.Linear(a, b), nn.ReLU())))


class PointNet(nn.Module):
    """A learnt input transform, a network shared by all points, a max over them, and a head."""

    def __init__(self, m: int, n_classes: int) -> None:
        super().__init__()
        self.pose_features = _layers([m, 32, 64])
        self.pose = nn.Linear(64, m * m)
        nn.init.zeros_(self.pose.weight)
        self.pose.bias.data = torch.eye(m).flatten()
        self.features = _layers([m, 64, 64, 128])
        self.head = nn.Sequential(_layers([128, 64]), nn.Dropout(0.3), nn.Linear(64, n_classes))

    def forward(self, points: torch.Tensor) -> torch.Tensor:
        n, _, m = points.shape
        transform = self.pose(self.pose_features(points).amax(1)).view(n, m, m)
        return self.head(self.features(points @ transform).amax(1))


def fit_predict(
    train: np.ndarray, y: np.ndarray, test: np.ndarray, epochs: int = 100
) -> np.ndarray:
    """Train with Adam from a fixed seed, on clouds that are centred and scaled to unit radius."""

    def clouds(X: np.ndarray) -> torch.Tensor:
        centred = X - X.mean(axis=1, keepdims=True)
        radii = np.linalg.norm(centred, axis=2).max(axis=1)
        return torch.tensor(centred / radii[:, None, None], dtype=torch.float32)

    torch.manual_seed(0)
    classes, codes = np.unique(y, return_inverse=True)
    points, targets = clouds(train), torch.tensor(codes)
    network = PointNet(train.shape[2], len(classes))
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-3)
    for _ in range(epochs):
        for batch in torch.randperm(len(points)).split(32):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(points[batch]), targets[batch]).backward()
            optimiser.step()
    return classes[network.eval()(clouds(test)).argmax(1).numpy()]
