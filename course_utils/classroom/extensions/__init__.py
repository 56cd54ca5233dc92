"""Our stages for nbgrader's own commands."""
