"""Reviewing a whole queue in one sitting."""
