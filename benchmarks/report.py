"""Figures beside their targets."""


def meets(checks):
    """Each is a title, a figure, and the least and the most that it may be."""
    for title, figure, least, most in checks:
        print(f"{title:50}{figure:8.2f}  {'ok' if least <= figure <= most else 'MISSED'}")
    return all(least <= figure <= most for _, figure, least, most in checks)
