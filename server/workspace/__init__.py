"""The user's side: their files and the commands that run on them."""
