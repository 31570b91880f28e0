"""`python -m horme`."""

from horme.cli import main

if __name__ == "__main__":
    main()
