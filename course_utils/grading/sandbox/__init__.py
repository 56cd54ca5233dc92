"""The untrusted side: the fork server and its confined processes. It never imports the judge."""
