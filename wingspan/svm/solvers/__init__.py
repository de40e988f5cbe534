"""Minimising the Weston-Watkins objective. `problem` states it."""
