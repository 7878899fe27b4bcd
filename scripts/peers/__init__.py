"""Other people's learners, set up so that they can be timed beside ours."""
