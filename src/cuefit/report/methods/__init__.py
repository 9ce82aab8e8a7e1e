"""What was run, in words that can go into a paper. All of it is read from the plan and the fits."""
