"""What we add to nbgrader's commands and its formgrader, and to a Jupyter server."""
