"""What only a browser can show of a written answer: its sizes, and where things stand."""

import io

import pytest
from PIL import Image

from course_utils.classroom.commands import returning

ALIGNED = r"$$\begin{aligned} a + b + c &= d \\ e &= f + g + h \end{aligned}$$"


def test_a_photo_fits_the_page_and_equations_line_up(room, page):
    Image.new("RGB", (3000, 1500)).save(photo := io.BytesIO(), "jpeg")
    room.hand_in("kim", room.solved(written_why=f"{ALIGNED}\n\n<img src=a.jpg height=1500>"))
    room.hand_in("kim", photo.getvalue(), "a.jpg")
    room.grade()
    returning.feedback(room.course, room.lab)
    page.goto((room.root / "feedback/kim/toy/toy.html").as_uri())

    answer = page.locator("#written_why")
    box = answer.locator("img").bounding_box()
    assert 600 < box["width"] < answer.bounding_box()["width"]
    assert box["height"] == pytest.approx(box["width"] / 2, abs=1)
    for selector in "mo:text-is('=')", "mtd:first-child > mi:last-child":
        first, second = (found.bounding_box() for found in answer.locator(selector).all())
        assert first["x"] == pytest.approx(second["x"], abs=3)
