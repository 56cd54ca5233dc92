"""The trusted side: it runs the student processes, retries what failed, and gives verdicts."""
