# This course's grader. Keep its settings inside the `try`, and this block last. nbgrader only logs
# an error in this file, so nbgrader_config.json stops it from carrying on with its stock grader.
c = get_config()  # noqa: F821

try:
    from pathlib import Path

    from course_utils.classroom.wiring import wire

    c.CourseDirectory.course_id = "robust_regression"

    # Late work, against the due date in the formgrader. There is no penalty unless you set one.
    # c.LatePolicy.grace_minutes = 0  # within which nothing comes off
    # c.LatePolicy.percent_per_day = 0  # of the score, for each day or part of one
    # c.LatePolicy.timezone = ""  # the course's, by name, such as "Europe/Berlin"

    # What one submission may use.
    # c.Grader.allow_unconfined = False  # grade even where code cannot be confined
    # c.Grader.archive_mb = 2048  # of an LMS download, unzipped
    # c.Grader.cpu_seconds = 10  # for one cell or one test
    # c.Grader.file_mb = 64  # written by the student's code
    # c.Grader.memory_mb = 2048  # allocated by the student's code
    # c.Grader.notebook_mb = 50  # of notebooks handed in
    # c.Grader.notebook_seconds = 120  # for a run of the whole notebook
    # c.Grader.output_kb = 500  # kept from one cell

    wire(c, Path(__file__).parent)
except Exception as error:
    from jupyter_server.serverapp import ServerApp

    stop = RuntimeError if ServerApp.initialized() else SystemExit  # JupyterLab must live on
    raise stop(f"nbgrader_config.py could not set up the course's grader: {error}") from None
