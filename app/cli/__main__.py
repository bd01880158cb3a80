"""`python -m app.cli`."""

from app.cli.main import main

if __name__ == "__main__":  # a process of `app.cpu` loads this file too
    main()
