"""nbgrader's converters in this process, which spares a test the start of a new one."""

from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import capture_log


def convert(room, converter, **options):
    """Runs one on the room's lab, as nbgrader's command does, and returns its log."""
    config = room.course.config
    directory = CourseDirectory(config=config, assignment_id=room.name)
    command = converter(directory, config=config, **options)
    command.log.setLevel("INFO")
    outcome = capture_log(command)
    assert outcome["success"], outcome
    return outcome["log"]
