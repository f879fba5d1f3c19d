import numpy as np
import openpyxl
import pandas as pd
import pytest


@pytest.fixture
def write(tmp_path):
    """Write text, exactly as given, to a file in a fresh folder."""

    def write(text, name="trials.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    """Write a workbook with a sheet of rows for each keyword."""

    def workbook(merged=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
        book.save(tmp_path / "trials.xlsx")
        return tmp_path / "trials.xlsx"

    return workbook


@pytest.fixture
def study():
    """Two people's trials, under a lab's own names."""
    rng = np.random.default_rng(0)
    vis, aud = rng.choice([-12, -4, 4, 12], 48), rng.choice([-8, 0, 8], 48)
    answer = rng.normal(0.3 * vis + 0.7 * aud, 2).round(1)
    people, trial = np.repeat([1, 2], 24), np.tile(np.arange(1, 25), 2)
    return pd.DataFrame({"subject": people, "trial": trial, "vis": vis, "aud": aud, "answer": answer})
