"""Time the outer features at their usual size and at ten times that: teaching, data, senses and company."""

import broad_company  # noqa: F401
import broad_senses  # noqa: F401
import broad_teaching  # noqa: F401
from scaling import main

if __name__ == "__main__":
    main(__doc__)
