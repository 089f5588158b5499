"""What is unsafe or secret: the scanner for text that steers the agent, and the finder of credentials."""
