"""What every room needs: argument checks, options, the wording of messages, and threads."""
