"""Time every feature at its usual size and at ten times that. See docs/scale.md."""

import wide_company  # noqa: F401
import wide_core  # noqa: F401
import wide_senses  # noqa: F401
import wide_teaching  # noqa: F401
from scaling import main

if __name__ == "__main__":
    main(__doc__)
