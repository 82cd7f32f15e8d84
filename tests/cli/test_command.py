import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV

import kendall_ext as ke
from helpers import reference as ref
from kendall_ext.cli import main

X, CODES = ref.labelled_shapes(0, 90, n_classes=3, k=8, m=2, separation=0.1, spread=0.05)
LABELS = np.array(["=SUM(A1)", "<script>b</script>", "$c_$"])[CODES]
IDS = np.array([f"<i>{i}" if i % 2 else f"@{i}" for i in range(90)])
NAMES = list("abcdefgh")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = {"kind": LABELS[:60], "site": np.arange(60) // 6}
    ke.write_landmarks("known.csv", X[:60], IDS[:60], table=table, landmark_names=NAMES)

    def command(line, status=0):
        try:
            found = main(line.split())
        except SystemExit as stop:
            found = stop.code
        out, err = capsys.readouterr()
        assert found == status, err
        if status == 2:
            assert re.fullmatch(r"kendall-ext: error: .*\n", err)
        return out + err

    return command


def accuracy(output):
    return float(re.search(r"^  (?:svm|knn|discriminant) +([\d.]+)%", output, re.M)[1])


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("model", ["svm", "discriminant", "knn"])
def test_classify_save_and_predict(run, model):
    output = run(f"classify known.csv --label KIND --group site --model {model} --save m.kem")
    assert accuracy(output) > 90
    assert f"{np.bincount(CODES[:60]).max() / 60:.1%}" in output.split("majority class")[1][:20]
    new = X[60:].copy()
    new[3, 2] = np.nan
    ke.write_landmarks("new.tps", new, IDS[60:])
    table = rows(run("predict m.kem new.tps"))
    assert [row["predicted"].lstrip("'") for row in table] == list(LABELS[60:])
    assert table[3]["note"] == "missing"
    assert not any(cell.startswith(("=", "@")) for row in table for cell in row.values())


def test_scores_are_held_out_and_copies_do_not_leak(run):
    labels = np.random.default_rng(0).permutation(np.arange(60) % 2)
    shapes = np.concatenate([X[:60], ref.reposed(X[:60])])
    ke.write_landmarks("noise.csv", shapes, table={"coin": np.tile(labels, 2)})
    assert accuracy(run("classify noise.csv --label coin --model knn")) < 70


def test_groups_are_held_out_together(run):
    plant = np.arange(90) // 5
    shapes = X[plant] + np.random.default_rng(0).normal(0, 0.01, X.shape)
    ke.write_landmarks("leaves.csv", shapes, table={"plant": plant, "coin": plant % 2})
    output = run("classify leaves.csv --label coin --model knn")
    assert "repeated measurements of one specimen: (specimen_1, specimen_2," in output
    assert accuracy(output) < 80
    assert accuracy(run("classify leaves.csv --label coin --model knn --group plant")) < 80


def test_one_repeated_id_leaves_the_other_replicates_protected(run):
    twice = ref.measured_again(X[:50], 2)
    coin = np.tile(np.random.default_rng(0).permutation(np.arange(50) % 2), 2)
    ids = ["same", "same", *map(str, range(98))]
    ke.write_landmarks("twice.csv", twice, ids, table={"coin": coin})
    output = run("classify twice.csv --label coin")
    assert "the same id: same." in output
    assert "49 independent groups" in output
    assert accuracy(output) < 75
    assert re.search(r"^  discriminant .* [\d.]+% to [\d.]+%$", output, re.M)


def test_video_frames_are_held_out_in_runs(run):
    frames, recording = ref.video(0, 16, 40)
    ke.write_landmarks("video.csv", frames, table={"coin": recording % 2})
    output = run("classify video.csv --label coin --model knn")
    assert "video frames, so 16 runs" in output
    assert accuracy(output) < 75


def test_faulty_and_unlabelled_specimens_are_left_out_by_name(run):
    shapes, labels = X.copy(), CODES.astype(float)
    shapes[7], shapes[9, 0], labels[11] = ref.mirrored(X[7]), np.nan, np.nan
    ke.write_landmarks("some.csv", shapes, IDS, table={"kind": labels})
    assert "mirrored: specimen <i>7 " in run("check some.csv", 1)
    output = run("classify some.csv --label kind")
    assert "88 specimens" in output
    assert re.search(r"fail the checks.*<i>7\.\n.*no label: <i>11\.", output)
    assert "89 specimens" in run("classify some.csv --label kind --keep-flagged")
    shapes[::3] = ref.mirrored(shapes[::3])
    ke.write_landmarks("many.csv", shapes, IDS, table={"kind": CODES})
    assert "too many to leave out" in run("classify many.csv --label kind", 2)
    assert accuracy(run("classify many.csv --label kind --allow-reflection")) > 90


def test_the_report_is_self_contained_and_keeps_text_as_text(run):
    run("classify known.csv --label kind --model svm --report r.html")
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(Path("r.html").read_text("utf-8"))
    assert not {"script", "i", "link", "a"} & {tag for tag, _ in tags}
    sources = [attributes["src"] for _, attributes in tags if "src" in attributes]
    assert len(sources) == 6
    assert all(source.startswith("data:image/svg+xml") for source in sources)
    assert set(LABELS) <= set(texts)


def test_flipped_and_reordered_files_are_refused(run):
    run("classify known.csv --label kind --model knn --save m.kem")
    new, ids, order = X[60:], IDS[60:], [3, 0, 6, 1, 7, 2, 5, 4]
    ke.write_landmarks("flipped.tps", new * [1, -1], ids)
    ke.write_landmarks("one.tps", new[0] * [1, -1], ids[:1])
    ke.write_landmarks("shuffled.tps", new[:, order], ids)
    ke.write_landmarks("named.csv", new[:, order], ids, landmark_names=np.array(NAMES)[order])
    ke.write_landmarks("short.tps", new[:, :7], ids)
    for name, cause in [
        ("flipped.tps", "@60.*y axis flipped"),
        ("one.tps", "y axis flipped"),
        ("shuffled.tps", "another order"),
        ("named.csv", "landmark 1 is 'd', not 'a'"),
        ("short.tps", "7 landmarks"),
    ]:
        assert re.search(f"{name}.*{cause}", run(f"predict m.kem {name} --output out.csv", 2))
        assert not Path("out.csv").exists()
    assert len(rows(run("predict m.kem flipped.tps --keep-flagged"))) == 30

    ke.write_landmarks("mixed.tps", np.concatenate([new[:1] * [1, -1], new[1:]]), ids)
    assert "not labelled: specimen @60" in run("predict m.kem mixed.tps --output out.csv", 1)
    table = rows(Path("out.csv").read_text())
    assert (table[0]["predicted"], table[0]["note"]) == ("", "mirrored")
    assert all(row["predicted"] for row in table[1:])


def test_a_model_from_python_is_checked_too(run):
    model = CalibratedClassifierCV(ke.ShapeSVC()).fit(X[:60], CODES[:60])
    ke.save(model, "m.kem")
    ke.write_landmarks("new.tps", X[60:])
    table = rows(run("predict m.kem new.tps"))
    assert [int(row["predicted"]) for row in table] == list(model.predict(X[60:]))
    assert all(0.33 < float(row["probability"]) <= 1 for row in table)
    ke.write_landmarks("flipped.tps", ref.mirrored(X[60:]))
    assert "mirror images" in run("predict m.kem flipped.tps", 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check absent.tps", "absent.tps: No such file"),
        ("check bare.csv", "--n-dim"),
        ("classify known.csv", "required: --label"),
        ("classify known.csv --label sex", "no column is called 'sex'; the columns are kind, site"),
        ("classify known.csv --label kind --group kind", "3 independent groups"),
        ("classify known.csv --label kind --save known.csv", "would replace an input"),
        ("classify known.csv --label kind --report no/r.html", "folder does not exist"),
        ("classify known.csv --label kind --n-jobs 0", "--n-jobs must not be 0"),
        ("predict known.csv known.csv", "not a kendall_ext model file"),
    ],
)
def test_errors_are_one_line(run, line, message):
    np.savetxt("bare.csv", X.reshape(90, -1)[:, :12], delimiter=",")
    before = Path("known.csv").read_bytes()
    assert message in run(line, 2)
    assert Path("known.csv").read_bytes() == before


def test_a_specimen_with_too_few_landmarks_is_left_out_alone(run):
    skulls, sex = ke.datasets.load_macaques()
    skulls[3, 3:] = np.nan
    ke.write_landmarks("skulls.csv", skulls, table={"sex": sex})
    output = run("classify skulls.csv --label sex --save m.kem")
    assert "17 specimens" in output
    assert "Left out: specimen specimen_4 has only 3" in output
    assert "not labelled: specimen specimen_4" in run("predict m.kem skulls.csv --output p.csv", 1)
    assert [row["id"] for row in rows(Path("p.csv").read_text()) if not row["predicted"]] == [
        "specimen_4"
    ]


def test_a_model_that_uses_size_refuses_another_unit(run):
    skulls, sex = ke.datasets.load_macaques()
    ke.save(ke.ShapeSVC(size_weight=1).fit(skulls, sex), "sized.kem")
    ke.save(ke.ShapeSVC().fit(skulls, sex), "plain.kem")
    ke.write_landmarks("mm.tps", skulls)
    ke.write_landmarks("cm.tps", skulls / 10)
    assert [row["predicted"] for row in rows(run("predict sized.kem mm.tps"))] == list(sex)
    assert "is the unit the same?" in run("predict sized.kem cm.tps", 2)
    assert run("predict plain.kem cm.tps") == run("predict plain.kem mm.tps")


def test_outliers_are_named_and_a_file_of_them_is_refused(run):
    run("classify known.csv --label kind --model knn --save m.kem")
    odd = (
        X[60:63]
        + 0.2 * np.random.default_rng(0).normal(size=(3, 8, 2)) * X[60:63].std(axis=1)[:, None]
    )
    ke.write_landmarks("odd.tps", odd)
    assert "3 of 3 specimens" in run("predict m.kem odd.tps", 2)
    ke.write_landmarks("one.tps", odd[0])
    assert "warning: specimen specimen_1 has an unusual shape" in run("predict m.kem one.tps")


def test_long_class_names_get_numbered_columns(run):
    names = np.char.add("Cercopithecus ascanius ", CODES.astype(str))
    ke.write_landmarks("long.csv", X, table={"kind": names})
    matrix = run("classify long.csv --label kind --model knn").splitlines()[-4:]
    assert matrix[0].split() == ["1", "2", "3"]
    assert matrix[3].startswith("  3 Cercopithecus ascanius 2")


def test_a_terminal_that_lacks_a_letter_loses_no_work(run, monkeypatch):
    ke.write_landmarks("wide.csv", X, table={"kind": np.array(["雄", "雌", "幼"])[CODES]})
    monkeypatch.setattr("sys.stdout", narrow := io.TextIOWrapper(io.BytesIO(), "ascii"))
    run("classify wide.csv --label kind --model knn --save m.kem")
    run("predict m.kem wide.csv")
    assert b"\\u96c4" in narrow.buffer.getvalue()
    assert ",雄,".encode() in narrow.buffer.getvalue()
