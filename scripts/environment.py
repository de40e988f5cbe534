"""Make .venv-NAME from requirements/NAME.txt, unless it is up to date. Needs only Python itself."""

import fcntl
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main(name: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Wingspan needs Python 3.11 or later. Name one, as in: PYTHON=python3.12 scripts/serve")
    folder, lock = ROOT / f".venv-{name}", ROOT / "requirements" / f"{name}.txt"
    stamp = folder / "made-from.txt"
    wanted = f"{ROOT}\n{lock.read_text()}"  # an environment does not survive a move of the checkout

    with Path(__file__).open() as this_script:
        fcntl.flock(this_script, fcntl.LOCK_EX)  # several servers may be started at once
        if (folder / "bin/python").exists() and stamp.exists() and stamp.read_text() == wanted:
            return
        print(f"Making {folder.name} from requirements/{lock.name}. This happens once.", file=sys.stderr)
        install = [folder / "bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        for command in (
            [sys.executable, "-m", "venv", "--clear", folder],
            [*install, "--no-deps", "--requirement", lock, "--editable", ROOT],
        ):
            if subprocess.run(command, stdout=sys.stderr).returncode:
                sys.exit(f"Could not make {folder.name}. Mend the cause above, then run this again.")
        stamp.write_text(wanted)  # last, so that an interrupted install starts afresh


if __name__ == "__main__":
    main(sys.argv[1])
