"""Downloads in: a reader for each LMS, and the filing of what they find."""
