"""`search` beside a plain version of it, and `features` on a cohort whose truth is known."""

import numpy as np
import pandas as pd
import pytest

import weft
from weft.ms import Spectrum


def plain_score(query, reference, tolerance, shifts):
    distances = query.mz[:, None] - reference.mz
    pairs = np.argwhere(np.any([np.abs(distances - shift) <= tolerance for shift in shifts], 0))
    total, taken = 0, (set(), set())
    for product, i, j in sorted(((query.intensity[i] * reference.intensity[j], i, j) for i, j in pairs), reverse=True):
        if i not in taken[0] and j not in taken[1]:
            total += product
            taken[0].add(i)
            taken[1].add(j)
    return total / np.linalg.norm(query.intensity) / np.linalg.norm(reference.intensity), len(taken[0])


def peak_lists(count, seed):
    rng = np.random.default_rng(seed)
    return [
        Spectrum(rng.uniform(50, 60, size), rng.uniform(1, 9, size), True, precursor_mz=rng.uniform(100, 104))
        for size in rng.integers(1, 40, count)
    ]


@pytest.mark.parametrize("score", ["cosine", "modified"])
@pytest.mark.parametrize("window", [0.5, 1000])
def test_search_agrees_with_a_plain_version(score, window, command, tmp_path):
    queries, library = peak_lists(12, 0), peak_lists(150, 1)
    expected = []
    for q, query in enumerate(queries):
        gaps = [query.precursor_mz - each.precursor_mz for each in library]
        scored = [
            (q, r, *plain_score(query, library[r], 0.1, [0, gap] if score == "modified" else [0]))
            for r, gap in enumerate(gaps)
            if abs(gap) <= window
        ]
        expected += sorted((each for each in scored if each[3]), key=lambda each: -each[2])[:3]
    settings = {"tolerance": 0.1, "precursor_tolerance": window, "top": 3, "score": score}
    np.testing.assert_allclose(weft.ms.search(queries, library, **settings).to_pandas(), expected, rtol=1e-12)
    weft.ms.save(tmp_path / "q.mgf", queries)
    weft.ms.save(tmp_path / "l.mzML", library)
    command(
        "run",
        "search",
        "q.mgf",
        "l.mzML",
        *(f"--set={name}={value}" for name, value in settings.items()),
        "-o",
        "h.csv",
    )
    np.testing.assert_allclose(pd.read_csv(tmp_path / "h.csv"), expected, rtol=1e-12)


def test_search_refuses_what_it_cannot_mean():
    with pytest.raises(weft.InputError, match="spectrum 0 of the library is not marked as centroid"):
        weft.ms.search([], [Spectrum(np.ones(1), np.ones(1))])
    with pytest.raises(weft.InputError, match=r"score.*cosine"):
        weft.ms.search([], [], score="dot")


@pytest.mark.parametrize("value", ["height", "area"])
def test_features_undo_drift_and_gain(value, command, server, tmp_path):
    rng = np.random.default_rng(0)
    mz, masses, heights = np.linspace(1000, 9000, 20000), np.arange(1300, 8800, 350.0), rng.uniform(300, 900, 22)
    paths = [tmp_path / f"sample {k}.mzML" for k in range(6)]
    for k, path in enumerate(paths):
        present = heights * np.where(np.arange(22) == 5, k < 2, 1)  # Only a third have the sixth.
        distances = (mz - masses[:, None] * (1 + rng.uniform(-8e-4, 8e-4))) / (masses[:, None] / 1500)
        clean = present @ np.exp(-0.5 * distances**2) + 900 * np.exp(-mz / 3000)
        weft.ms.save(path, [Spectrum(mz, rng.uniform(0.5, 2) * (clean + rng.normal(0, 5, len(mz))))])
    found = weft.ms.features(paths, value=value)
    np.testing.assert_allclose(found.mz, np.delete(masses, 5), rtol=8e-4)
    truth = np.delete(heights * (masses if value == "area" else 1), 5)
    np.testing.assert_allclose(found.values / truth[:, None], np.mean(found.values / truth[:, None]), rtol=0.08)
    assert len(weft.ms.features(paths, frequency=0.3).mz) == 22
    for place in ([], ["--server", server]):
        command("run", *place, "features", *paths, "--set", f"value={value}", "-o", "table.csv")
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "table.csv"), found.to_pandas())
