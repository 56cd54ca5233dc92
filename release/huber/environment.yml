name: robust-regression-student
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - cvxpy>=1.6
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - matplotlib>=3.9
  - nbgrader>=0.9.5  # conda-forge's newest; a student needs only its Validate
  - numpy>=2.0
  - scipy>=1.13.1
  - threadpoolctl>=3.5
