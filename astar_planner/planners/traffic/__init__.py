"""Speed zones, one-way zones and keeping to one side: what they cost, and how long a path takes."""
