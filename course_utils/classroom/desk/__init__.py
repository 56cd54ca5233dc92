"""The marking desk: one question at a time, by rubric, from the keyboard."""
