"""Files from real exporters, if OCTRAY_TEST_MESHES names a directory with */expected.tsv."""
import csv
import os
from pathlib import Path

import numpy as np
import pytest

from formats.reading import facts

MESHES = os.environ.get("OCTRAY_TEST_MESHES")
ROWS = [{**row, "path": table.parent / row["file"]}
        for table in (sorted(Path(MESHES).glob("*/expected.tsv")) if MESHES else [])
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t")]


@pytest.mark.parametrize("row", ROWS, ids=[row["file"] for row in ROWS])
def test_a_real_file_gives_what_its_table_says(daemon, row):
    file = row["path"].read_bytes()
    if row["outcome"] == "refuse":
        assert daemon.post("/meshes", file).status in (415, 422)
        return
    summary = facts(daemon, file)
    assert summary["triangles"] == int(row["triangles"])
    assert row["area"] == "-" or summary["area"] == pytest.approx(float(row["area"]), rel=1e-5)
    bounds = np.array([[float(row[f"{end}_{axis}"]) for axis in "xyz"] for end in ("min", "max")])
    np.testing.assert_allclose([summary["bounds"]["min"], summary["bounds"]["max"]], bounds,
                               rtol=0, atol=1e-6 * abs(bounds).max())
