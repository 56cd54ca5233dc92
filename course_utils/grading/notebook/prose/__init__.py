"""The parts of `safe_html`: Markdown as JupyterLab shows it, with its formulas and pictures."""
