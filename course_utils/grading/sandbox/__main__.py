"""Start the first fork server, on the socket whose descriptor is the one argument."""

import gc
import sys

if __name__ == "__main__":
    gc.disable()  # until a lab's libraries are in: importing makes little garbage, and many objects
    from course_utils.grading.sandbox import forkserver

    forkserver.main(int(sys.argv[1]))
