"""``python -m clinrecon``, for launchers that take a module."""

from clinrecon.cli.app import main

if __name__ == "__main__":
    main()
