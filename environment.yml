# For staff. The dependencies are listed once, in pyproject.toml.
name: robust-regression-staff
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.15  # on the newest Python, CVXPY's solvers may have no wheels yet
  - pip
  - pip:
      - --editable .
