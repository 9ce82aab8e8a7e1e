"""What each participant had seen: the order of the trials, and whose feedback fills memory."""
