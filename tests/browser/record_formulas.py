"""Record in formulas.json what JupyterLab draws for each of its keys.

After adding one, run: pytest tests/browser/record_formulas.py
"""

import json

from tests.grading.notebook.prose.shapes import RECORD, shapes
from tests.toy import cell, notebook


def test_record(page, jupyter, tmp_path):
    typed = list(json.loads(RECORD.read_bytes()))
    cells = [cell(text, kind="markdown") for text in typed]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    (tmp_path / "formulas.ipynb").write_text(json.dumps(notebook(cells) | {"metadata": kernel}))
    page.set_viewport_size({"width": 1000, "height": 150 * len(typed)})  # so that all are drawn
    page.goto(f"{jupyter(tmp_path)}/lab/tree/formulas.ipynb")
    drawn = page.locator(".jp-MarkdownOutput")
    record = {}
    for number, text in enumerate(typed):
        drawn.nth(number).locator("math").first.wait_for(state="attached")
        record[text] = shapes(drawn.nth(number).inner_html())
    assert all(record.values())
    RECORD.write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
