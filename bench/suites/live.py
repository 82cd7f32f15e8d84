"""One frame at a time from C++, on one thread: labels, scores, probabilities and typicality."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline

import kendall_ext as ke
from harness import Bench, duration

FINGERS = np.arange(1, 21).reshape(5, 4)


def build(folder: Path) -> Path:
    config = subprocess.check_output(
        [sys.executable, "-m", "kendall_ext", "--cmake-dir"], text=True
    )
    options = [f"-Dkendall_ext_DIR={config.strip()}", "-DCMAKE_BUILD_TYPE=Release"]
    source = str(Path(__file__).parents[1] / "live")
    for arguments in (["-S", source, "-B", str(folder), *options], ["--build", str(folder)]):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    return folder / "live_frames"


def run(bench: Bench) -> None:
    if (data := bench.dataset("gesture_hands")) is None:
        return
    held = data["groups"] == 0
    X, y, whole = data["X"][~held], data["y"][~held], data["X"][held].astype(np.float32)
    occluded = whole.copy()
    for i, frame in enumerate(occluded):
        frame[FINGERS[i % 5]] = np.nan
    svc, discriminant = ke.ShapeSVC(with_typicality=True), ke.ShapeDiscriminant()
    rows = [
        ("`ShapeSVC` with typicality", svc, whole, 20e-6),
        ("`ShapeDiscriminant`", discriminant, whole, 100e-6),
        ("calibrated `ShapeSVC` with typicality", CalibratedClassifierCV(svc), whole, None),
        ("k-NN", ke.ShapeKNeighborsClassifier(), whole, None),
        ("imputer and `ShapeSVC`", make_pipeline(ke.LandmarkImputer(), svc), occluded, None),
        ("`ShapeDiscriminant`", discriminant, occluded, None),
        ("k-NN", ke.ShapeKNeighborsClassifier(), occluded, None),
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program = build(folder)
        for label, model, frames, target in rows:
            work = f"A live frame, {label}" + (", a finger hidden" if frames is occluded else "")
            if not bench.wants(work):
                continue
            ke.save(model.fit(X, y), folder / "model.kem")
            frames.tofile(folder / "frames")
            output = subprocess.check_output([program, folder / "model.kem", folder / "frames"])
            median, slow, *labels = map(float, output.split())
            bench.report(
                work,
                "",
                f"{duration(median)} (99%: {duration(slow)})",
                "",
                "",
                duration(target) if target else "",
                met=target is None or median <= target,
                agrees=np.array_equal(model.classes_[np.array(labels, int)], model.predict(frames)),
            )
