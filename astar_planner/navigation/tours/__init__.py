"""Tours of many stops: their files, the costs between them, and their best order."""
