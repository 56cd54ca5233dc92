"""Notebooks as data: the source, a submission, its repair and the graded copy. Nothing runs."""
