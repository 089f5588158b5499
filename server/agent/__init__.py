"""The one loop, and what it is given: prompt, tools and approvals."""
