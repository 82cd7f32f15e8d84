from .._support.arrays import Floats, Indices
from .kernels import DistanceOptions

class Neighbors:
    distances: Floats
    indices: Indices

class NeighborIndex:
    def __init__(self, X: Floats, options: DistanceOptions, n_threads: int) -> None: ...
    def query(self, X: Floats | None, n_neighbors: int, n_threads: int) -> Neighbors: ...
    def query_members(
        self, members: Indices, n_neighbors: int, most_shapes: int | None, n_threads: int
    ) -> Neighbors: ...
    def closeness(self, n_threads: int) -> Floats: ...
    def vote(
        self,
        X: Floats | None,
        n_neighbors: int,
        labels: Indices,
        n_classes: int,
        by_distance: bool,
        n_threads: int,
    ) -> Floats: ...
