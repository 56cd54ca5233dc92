"""What leaves the course: releases, feedback, the report and exports."""
